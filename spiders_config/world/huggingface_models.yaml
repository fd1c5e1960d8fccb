# yaml-language-server: $schema=../schema.json
extends: huggingface
title: Hugging Face models
url: https://huggingface.co/api/models?sort=trendingScore&direction=-1&limit=25
fields:
  url: {template: "https://huggingface.co/{{ title | raw }}"}

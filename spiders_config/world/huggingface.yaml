# yaml-language-server: $schema=../schema.json
title: Hugging Face Spaces
tags: [en, tech, ai]
url: https://huggingface.co/api/spaces?sort=trendingScore&direction=-1&limit=25
format: json
fields:
  title: id
  url: {template: "https://huggingface.co/spaces/{{ title | raw }}"}
  heat: trendingScore
min_rows: 5
revisit: {initial: 1h, min: 20m, max: 6h}

# yaml-language-server: $schema=../schema.json
title: Hugging Face daily papers
tags: [en, science, ai]
url: https://huggingface.co/api/daily_papers?limit=25
format: json
fields:
  id: paper.id
  title: title
  url: {template: "https://huggingface.co/papers/{{ id }}"}
  heat: paper.upvotes
  summary: {json: paper.summary, regex: '(?s).{1,600}', default: ""}
sort: -heat
revisit: {initial: 1h, min: 20m, max: 6h}

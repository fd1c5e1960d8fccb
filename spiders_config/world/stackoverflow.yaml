# yaml-language-server: $schema=../schema.json
title: Stack Overflow, hot questions
tags: [en, tech]
url: https://api.stackexchange.com/2.3/questions?order=desc&sort=hot&site={{ site }}
params: {site: stackoverflow}
format: json
rows: items
fields:
  id: question_id
  title: {json: title, type: html}
  url: link
  heat: score
min_rows: 5
revisit: {initial: 1h, min: 30m, max: 6h}  # 300 requests a day are allowed without a key

# yaml-language-server: $schema=../schema.json
title: DEV, top today
tags: [en, tech]
url: https://dev.to/api/articles?top=1&per_page=30
format: json
fields:
  title: title
  url: url
  heat: public_reactions_count
  summary: {json: description, default: ""}
min_rows: 5

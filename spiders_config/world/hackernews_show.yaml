# yaml-language-server: $schema=../schema.json
title: Show HN, this week
tags: [en, tech]
url: https://hn.algolia.com/api/v1/search
query:
  tags: show_hn
  numericFilters: "created_at_i>{{ now | shift('-7d') | seconds }}"
  hitsPerPage: 30
format: json
rows: hits
fields:
  id: objectID
  title: title
  url: [url, {template: "https://news.ycombinator.com/item?id={{ id }}"}]
  heat: points
  published: created_at_i
  summary: {json: story_text, regex: '(?s).{1,600}', type: html, default: ""}
min_rows: 5
revisit: {initial: 1h, min: 20m, max: 6h}

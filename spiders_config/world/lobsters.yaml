# yaml-language-server: $schema=../schema.json
title: Lobsters
tags: [en, tech]
enabled: false
note: robots.txt forbids it.
url: https://lobste.rs/hottest.json
format: json
fields:
  id: short_id
  title: title
  url: [url, comments_url]
  heat: score
  published: created_at
min_rows: 5

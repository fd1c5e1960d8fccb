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
  summary: {json: description_plain, regex: '(?s).{1,600}', default: ""}
min_rows: 5

# yaml-language-server: $schema=../schema.json
title: HelloGitHub 精选
tags: [zh, programming]
enabled: false
by_tag: true
url: https://api.hellogithub.com/v1/?sort_by=featured&page=1
format: json
rows: data
fields:
  id: item_id
  title: title
  url: {template: "https://hellogithub.com/repository/{{ id }}"}
  heat: clicks_total
  summary: {json: summary, default: ""}
min_rows: 5
revisit: {min: 2h, max: 2d}

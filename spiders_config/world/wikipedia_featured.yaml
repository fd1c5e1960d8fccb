# yaml-language-server: $schema=../schema.json
title: Wikipedia, most read
tags: [en, keywords]
enabled: false
note: robots.txt forbade /api/ in 2019. This is a documented API, which asks for a contact (HOTSPIDER_CONTACT).
robots: {ignore: a documented API of Wikimedia}
timezone: UTC
url: https://en.wikipedia.org/api/rest_v1/feed/featured/{{ now | date('%Y/%m/%d') | raw }}
format: json
rows: mostread.articles
fields:
  title: normalizedtitle
  url: {json: title, template: "https://en.wikipedia.org/wiki/{{ value }}"}
  heat: views
  summary: {json: extract, regex: '(?s).{1,600}', default: ""}
min_rows: 5
revisit: 6h

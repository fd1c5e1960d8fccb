# yaml-language-server: $schema=../schema.json
title: GitHub Trending
tags: [en, tech]
url: https://github.com/trending
rows: article.Box-row
fields:
  title: h2 a
  url: h2 a::attr(href)
  heat: span.float-sm-right  # "3,592 stars today"
  description: p
  summary: p
min_rows: 3
revisit: {initial: 1h, min: 20m, max: 6h}

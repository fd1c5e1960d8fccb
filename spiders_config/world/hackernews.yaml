# yaml-language-server: $schema=../schema.json
title: Hacker News
tags: [en, tech]
url: https://news.ycombinator.com/
rows: tr.athing
fields:
  id: "@id"
  title: [.titleline > a, a.storylink]
  url: [".titleline > a::attr(href)", "a.storylink::attr(href)"]
  heat: following-sibling::tr[1]//span[@class="score"]
min_rows: 10

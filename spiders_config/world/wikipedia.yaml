# yaml-language-server: $schema=../schema.json
title: Wikipedia, most viewed
tags: [en, keywords]
# A day's figures appear some hours after it ends.
timezone: UTC
url: https://wikimedia.org/api/rest_v1/metrics/pageviews/top/{{ language }}.wikipedia/all-access/{{ now | shift('-36h') | date('%Y/%m/%d') | raw }}
params: {language: en}
format: json
rows: items[0].articles
fields:
  title: {json: article, template: "{{ value | replace('_', ' ') }}"}
  url: {json: article, template: "https://{{ language }}.wikipedia.org/wiki/{{ value }}"}
  heat: views
drop: {json: article, regex: '^(Main_Page|-)$|^(Special|Wikipedia|Portal|File|Help|Category|特殊):'}
limit: 50
min_rows: 10
revisit: 6h
boards:
  zh: {language: zh, title: 维基百科热门条目, tags: [zh, keywords]}

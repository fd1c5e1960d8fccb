# yaml-language-server: $schema=../schema.json
title: 懂球帝头条
tags: [zh, sport]
enabled: false
note: It is reported to answer HTTP 567 to any User-Agent but a browser's.
url: https://api.dongqiudi.com/app/tabs/iphone/1.json
format: json
rows: articles
fields:
  id: id
  title: title
  url: {template: "https://www.dongqiudi.com/articles/{{ id }}.html"}
  heat: comments_total
min_rows: 5

# yaml-language-server: $schema=../schema.json
title: 华尔街见闻最热
tags: [zh, business, finance]
url: https://api-one.wallstcn.com/apiv1/content/articles/hot?period=all
format: json
rows: data.day_items
fields:
  id: id
  title: title
  url: uri
  heat: pageviews
min_rows: 3

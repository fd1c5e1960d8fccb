# yaml-language-server: $schema=../schema.json
title: 凤凰网热点
tags: [zh, news]
url: https://www.ifeng.com/
format: json
embedded: {regex: 'var\s+allData\s*='}
rows: hotNews1
fields:
  title: title
  url: url
min_rows: 3

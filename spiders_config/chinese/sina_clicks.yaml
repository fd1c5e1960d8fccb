# yaml-language-server: $schema=../schema.json
title: 新浪新闻点击排行
tags: [zh, news]
url: https://top.news.sina.com.cn/ws/GetTopDataList.php
query:
  top_type: day
  top_cat: www_www_all_suda_suda
  top_time: "{{ now | date('%Y%m%d') }}"
  top_show_num: 50
timezone: Asia/Shanghai
format: json
rows: data
fields:
  title: title
  url: url
  heat: top_num

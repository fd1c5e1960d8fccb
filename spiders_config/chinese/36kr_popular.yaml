# yaml-language-server: $schema=../schema.json
title: 36氪人气榜
tags: [zh, tech, business]
enabled: false
note: Since March 2026 the page has sent a CAPTCHA. Use 36kr.
url: https://36kr.com/hot-list/renqi/{{ now | date }}/1
timezone: Asia/Shanghai
rows: .article-item-info
fields:
  title: a.article-item-title
  url: a.article-item-title::attr(href)
  summary: {css: a.article-item-description, default: ""}

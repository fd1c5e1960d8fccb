# yaml-language-server: $schema=../schema.json
title: 金十快讯
tags: [zh, business, finance]
url: https://www.jin10.com/flash_newest.js?t={{ now | milliseconds }}
timezone: Asia/Shanghai
format: json
rows: "[?!contains(channel || `[]`, `5`)]"  # channel 5 has English copies
fields:
  id: id
  title:  # most are a paragraph that starts with its 【headline】
    - {json: data.title || data.content, regex: '^(?:<[^>]*>|\s)*【([^】]+)】', type: html}
    - {json: data.title || data.content, type: html}
  published: time
  url: {template: "https://flash.jin10.com/detail/{{ id }}"}
min_rows: 5

# yaml-language-server: $schema=../schema.json
title: 金十快讯
tags: [zh, business]
url: https://www.jin10.com/flash_newest.js?t={{ now | milliseconds }}
format: json
fields:
  id: id
  title: [{json: data.title, type: html}, {json: data.content, type: html}]
  url: {template: "https://flash.jin10.com/detail/{{ id }}"}
min_rows: 5

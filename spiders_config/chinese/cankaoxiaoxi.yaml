# yaml-language-server: $schema=../schema.json
title: 参考消息国际
tags: [zh, news]
by_tag: true
url: https://china.cankaoxiaoxi.com/json/channel/{{ channel }}/list.json
params: {channel: gj}
timezone: Asia/Shanghai
format: json
rows: list[].data
fields:
  id: id
  title: title
  url: url
  published: publishTime
min_rows: 5
boards:
  china: {channel: zhongguo, title: 参考消息中国, enabled: false}

# yaml-language-server: $schema=../schema.json
title: 抖音热榜
tags: [zh, keywords, video]
url: https://aweme.snssdk.com/aweme/v1/hot/search/list/
query: {device_platform: android, aid: 1128, version_name: 13.2.0, version_code: 130200}
format: json
rows: data.word_list
fields:
  id: sentence_id
  title: word
  url: {template: "https://www.douyin.com/hot/{{ id }}"}
  heat: hot_value
min_rows: 10

# yaml-language-server: $schema=../schema.json
title: 百度贴吧热议
tags: [zh, social]
url: https://tieba.baidu.com/hottopic/browse/topicList
format: json
rows: data.bang_topic.topic_list
fields:
  id: topic_id
  title: topic_name
  url: {json: topic_url, type: html}
  heat: discuss_num
  summary: {json: topic_desc, default: ""}
min_rows: 5

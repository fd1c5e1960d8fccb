# yaml-language-server: $schema=../schema.json
title: V2EX 最热
tags: [zh, tech]
url: https://www.v2ex.com/api/topics/hot.json
format: json
fields:
  id: id
  title: title
  url: url
  heat: replies
  published: created
  summary: {json: content, regex: '(?s).{1,600}', default: ""}

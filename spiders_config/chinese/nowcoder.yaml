# yaml-language-server: $schema=../schema.json
title: 牛客热榜
tags: [zh, social, programming]
enabled: false
by_tag: true
url: https://gw-c.nowcoder.com/api/sparta/hot-search/top-hot-pc?size=20
format: json
rows: data.result
fields:
  id: [uuid, id]
  title: title
  url:  # type 74 is a short post, and type 0 a discussion
    - {json: "[@][?type == `74`].uuid | [0]", template: "https://www.nowcoder.com/feed/main/detail/{{ value }}"}
    - {json: "[@][?type == `0`].id | [0]", template: "https://www.nowcoder.com/discuss/{{ value }}"}
  heat: hotValueFromDolphin
min_rows: 5

# yaml-language-server: $schema=../schema.json
title: 知乎热搜
tags: [zh, keywords]
enabled: false
note: robots.txt forbids it. In August 2026 the page's list was empty.
url: https://www.zhihu.com/topsearch
format: json
embedded: script#js-initialData
rows: initialState.topsearch.data
fields:
  title: queryDisplay
  url: {json: realQuery, template: "https://www.zhihu.com/search?q={{ value }}"}
min_rows: 5

# yaml-language-server: $schema=../schema.json
title: 微信读书飙升榜
tags: [zh, culture]
enabled: false
by_tag: true
url: https://weread.qq.com/web/bookListInCategory/{{ chart }}?rank=1
params: {chart: rising}
format: json
rows: books
fields:
  id: bookInfo.bookId
  title: bookInfo.title
  # A book's own address holds a hash of its id, so this links to a search.
  url: {template: "https://weread.qq.com/web/search/books?keyword={{ title }}"}
  heat: readingCount
  author: bookInfo.author
  summary: {json: bookInfo.intro, regex: '(?s).{1,600}', default: ""}
min_rows: 5
revisit: {min: 2h, max: 12h}
boards:
  all: {chart: all, title: 微信读书总榜}

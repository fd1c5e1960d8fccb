title: 雾港热搜 (made up)
tags: [demo, chinese]
format: json
url: http://demo.invalid/search.json
rows: data.words
fields:
  title: word
  story: id
  url: {template: "http://demo.invalid/story/{{ story }}"}
  heat: hot
key: title
delay: 0.1

title: 雾港论坛 (made up)
tags: [demo, chinese]
url: http://demo.invalid/forum
rows: table.posts tr
fields:
  title: a
  url: a::attr(href)
  heat: td:last-child
key: title
delay: 0.1

title: 雾港视频 (made up)
tags: [demo, chinese]
format: csv
url: http://demo.invalid/videos.csv
fields:
  title: 标题
  url: 链接
  heat: 播放
key: title
delay: 0.1

title: Mistport Gazette (made up)
tags: [demo, english]
format: feed
url: http://demo.invalid/news.xml
key: title
delay: 0.1

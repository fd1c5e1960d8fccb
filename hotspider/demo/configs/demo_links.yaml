title: Mistport Links (made up)
tags: [demo, english]
url: http://demo.invalid/links
rows: ol li
fields:
  title: a
  url: a::attr(href)
  heat: small
key: title
delay: 0.1

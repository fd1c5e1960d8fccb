# yaml-language-server: $schema=../schema.json
kind: site
title: Journal of Machine Learning Research, volume 25
enabled: false
note: An example of a scholarly crawl, which stores each article's metadata and the text of its PDF.
start_urls: [https://jmlr.org/papers/v25/]
allow: ['/papers/v25/', '/papers/volume25/']
scholarly: true
sitemaps: false
max_pages: 200
delay: 3s

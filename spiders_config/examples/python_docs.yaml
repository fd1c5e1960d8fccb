# yaml-language-server: $schema=../schema.json
kind: site
title: Python documentation
enabled: false
note: An example of a whole-site crawl.
start_urls: [https://docs.python.org/3/]
allow: ['^https://docs\.python\.org/3/']
max_depth: 3
max_pages: 5000

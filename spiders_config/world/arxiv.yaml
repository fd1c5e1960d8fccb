# yaml-language-server: $schema=../schema.json
title: arXiv, newest
tags: [en, science]
enabled: false
note: robots.txt forbids it, though the API's terms allow a request every 3 seconds.
robots: {ignore: a documented API whose terms allow a request every 3 seconds}
url: https://export.arxiv.org/api/query
query:
  search_query: cat:{{ category }}
  sortBy: submittedDate
  max_results: 50
params: {category: cs.AI}
format: feed
delay: 3s
revisit: 6h

# yaml-language-server: $schema=../schema.json
title: Reddit, with scores
tags: [en, social]
enabled: false
note: robots.txt forbids it. Reddit's sanctioned route is its OAuth API.
url: https://www.reddit.com/r/{{ subreddit }}/top.json?t=week
params: {subreddit: all}
format: json
rows: data.children[].data
fields:
  id: id
  title: {json: title, type: html}
  url: permalink
  heat: score
  summary: {json: selftext, regex: '(?s).{1,600}', type: html, default: ""}
min_rows: 5

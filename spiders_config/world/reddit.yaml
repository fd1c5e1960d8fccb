# yaml-language-server: $schema=../schema.json
title: Reddit
tags: [en, social]
enabled: false
note: robots.txt forbids it. Reddit's sanctioned route is its OAuth API.
url: https://www.reddit.com/r/{{ subreddit }}/top.rss?t=week
params: {subreddit: all}
format: feed
min_rows: 5

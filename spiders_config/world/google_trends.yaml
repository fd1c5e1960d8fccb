# yaml-language-server: $schema=../schema.json
title: Google Trends, United States
tags: [en, keywords]
url: https://trends.google.com/trending/rss?geo={{ country }}
params: {country: US}
format: feed
fields:
  url: ht:news_item_url  # each item's own link is that of the feed
  heat: ht:approx_traffic
key: title
min_rows: 3
boards:
  uk: {country: GB, title: "Google Trends, United Kingdom"}
  india: {country: IN, title: "Google Trends, India"}
  japan: {country: JP, title: "Google Trends, Japan", tags: [ja, keywords, japan]}
  taiwan: {country: TW, title: Google 熱搜（台灣）, tags: [zh, keywords, taiwan]}
  hongkong: {country: HK, title: Google 熱搜（香港）, tags: [zh, keywords, hongkong]}

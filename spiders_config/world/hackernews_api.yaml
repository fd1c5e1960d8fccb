# yaml-language-server: $schema=../schema.json
title: Hacker News (API)
tags: [en, tech]
enabled: false
note: The same list as hackernews, at one request for each story.
url: https://hacker-news.firebaseio.com/v0/topstories.json
format: json
fields:
  id: "@"
limit: 30
follow:
  url: /v0/item/{{ id }}.json
  format: json
  fields:
    title: title
    url: [url, {template: "https://news.ycombinator.com/item?id={{ id }}"}]
    heat: score
    published: time
    gone: dead || deleted
drop: {field: gone}
delay: 0.2
min_rows: 10

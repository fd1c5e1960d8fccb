# yaml-language-server: $schema=../schema.json
title: Bluesky topics
tags: [en, keywords, social]
url: https://public.api.bsky.app/xrpc/app.bsky.unspecced.getTrendingTopics
format: json
rows: topics
fields:
  id: topic
  title: [displayName, topic]
  url: {json: link, template: "https://bsky.app{{ value | raw }}"}

# yaml-language-server: $schema=../schema.json
title: Mastodon hashtags
tags: [en, keywords, social]
url: https://mastodon.social/api/v1/trends/tags
format: json
fields:
  title: name
  url: url
  heat: history[0].uses

# yaml-language-server: $schema=../schema.json
extends: mastodon
title: Mastodon links
tags: [en, news, social]
url: https://mastodon.social/api/v1/trends/links
fields:
  title: title
  summary: {json: description, default: ""}

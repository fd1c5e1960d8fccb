# yaml-language-server: $schema=../schema.json
title: はてなブックマーク 人気エントリー
tags: [ja, social, japan]
enabled: false
by_tag: true
url: https://b.hatena.ne.jp/hotentry.rss
format: feed
fields:
  heat: hatena:bookmarkcount

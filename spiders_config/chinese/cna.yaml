# yaml-language-server: $schema=../schema.json
title: 中央社政治
tags: [zh, news, taiwan]
by_tag: true
url: https://feeds.feedburner.com/rsscna/{{ section }}
params: {section: politics}
timezone: Asia/Taipei
format: feed
boards:
  world: {section: intworld, title: 中央社國際, enabled: false}
  mainland: {section: mainland, title: 中央社兩岸, enabled: false}
  finance: {section: finance, title: 中央社產經證券, tags: [zh, business, finance, taiwan], enabled: false}

# yaml-language-server: $schema=../schema.json
title: Steam, most played
tags: [en, games]
enabled: false
by_tag: true
url: https://store.steampowered.com/stats/stats/
rows: tr.player_count_row
fields:
  id: {css: "a.gameLink::attr(href)", regex: '/app/(\d+)'}
  title: a.gameLink
  url: a.gameLink::attr(href)
  heat: .currentServers  # players now; the second is the day's peak
min_rows: 10
revisit: 1h

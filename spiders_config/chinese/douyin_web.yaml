# yaml-language-server: $schema=../schema.json
extends: douyin
title: 抖音热榜（网页）
enabled: false
note: The same list as douyin, for when that one fails. The site may ask for a signature, which is not sent.
warm_up: https://login.douyin.com/
url: https://www.douyin.com/aweme/v1/web/hot/search/list/
query:
  device_platform: webapp
  aid: 6383
  channel: channel_pc_web
  detail_list: 1
  version_name: null
  version_code: null

# yaml-language-server: $schema=../schema.json
title: Phoronix
tags: [en, linux]
enabled: false
by_tag: true
url: https://www.phoronix.com/rss.php
format: feed

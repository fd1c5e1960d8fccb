# yaml-language-server: $schema=../schema.json
title: Federal Reserve press releases
tags: [en, finance]
enabled: false
by_tag: true
url: https://www.federalreserve.gov/feeds/press_all.xml
format: feed

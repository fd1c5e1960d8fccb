# yaml-language-server: $schema=../schema.json
title: Ars Technica
tags: [en, tech]
url: https://feeds.arstechnica.com/arstechnica/index
format: feed

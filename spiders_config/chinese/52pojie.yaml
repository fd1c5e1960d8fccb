# yaml-language-server: $schema=../schema.json
title: 吾爱破解热门
tags: [zh, tech]
url: https://www.52pojie.cn/forum.php?mod=guide&view=hot&rss=1
timezone: Asia/Shanghai
format: feed
encoding: gbk

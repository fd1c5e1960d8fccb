title: Members only (made up)
note: Its robots.txt forbids this page, to show what a refusal looks like.
tags: [demo]
format: feed
url: http://demo.invalid/members/feed.xml
delay: 0.1

kind: site
start_urls: http://127.0.1.2:18611/
delay: 0

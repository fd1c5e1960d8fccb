kind: site
title: Gazette pages (made up)
start_urls: [http://demo.invalid/]
delay: 0
revisit: {initial: 10m, min: 1m, max: 1d}

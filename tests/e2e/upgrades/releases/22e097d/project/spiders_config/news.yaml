url: http://127.0.1.1:18611/news
format: json
rows: '@'
fields: {title: title, url: url, heat: heat}
delay: 0
tags: [daily]

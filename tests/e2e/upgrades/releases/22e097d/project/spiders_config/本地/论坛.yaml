url: http://127.0.1.1:18611/forum
format: json
rows: '@'
fields: {title: title, url: url, heat: heat}
delay: 0

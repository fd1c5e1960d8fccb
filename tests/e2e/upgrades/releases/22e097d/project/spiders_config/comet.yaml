kind: watch
match: comet
notify: json://127.0.1.3:18611/comet

kind: watch
tags: [daily]
match: 春茶
changed: rank
notify: json://127.0.1.3:18611/mover

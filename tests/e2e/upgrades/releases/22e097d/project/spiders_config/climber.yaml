kind: watch
match: 大桥
escalate: {max_rank: 1}
notify: json://127.0.1.3:18611/climber

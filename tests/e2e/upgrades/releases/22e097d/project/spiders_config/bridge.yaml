kind: watch
match: 大桥
notify: json://127.0.1.3:18611/bridge

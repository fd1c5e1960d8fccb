kind: watch
failures: 2
notify: json://127.0.1.3:18611/outage

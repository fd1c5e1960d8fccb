kind: watch
sources: handbook
match: yuan
notify: json://127.0.1.3:18611/tea

# yaml-language-server: $schema=../schema.json
extends: github
title: GitHub Trending in Python
url: https://github.com/trending/{{ language }}
params: {language: python}
boards:
  rust: {language: rust, title: GitHub Trending in Rust}
  typescript: {language: typescript, title: GitHub Trending in TypeScript}

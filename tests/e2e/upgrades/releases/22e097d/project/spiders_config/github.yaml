# yaml-language-server: $schema=schema.json
extends: github
enabled: false

# This follows the bundled source, so upgrades bring its fixes. A key that you add overrides the
# bundled one, such as `enabled: false` or `revisit: 30m`. When this file was made, those were:
#
# title: GitHub Trending
# tags: [en, tech]
# url: https://github.com/trending
# rows: article.Box-row
# fields:
#   title: h2 a
#   url: h2 a::attr(href)
#   heat: span.float-sm-right  # "3,592 stars today"
#   description: p
# min_rows: 3
# revisit: {initial: 1h, min: 20m, max: 6h}

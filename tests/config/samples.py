"""The smallest files that load."""

GOOD = "url: http://example.test/\nrows: li\nfields:\n  title: a\n"
SITE = "kind: site\nstart_urls: http://example.test/\n"

"""WARC files, and reading them again."""

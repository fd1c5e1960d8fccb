"""Stored pages on their way out: search, export, and reading one page that no crawl has stored."""

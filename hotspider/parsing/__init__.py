"""Bytes to rows, links, text and sitemaps. No I/O."""

"""Downloader middlewares: robots.txt, headers, revisits, retries, redirects, cookies, pacing and WARC."""

"""Downloader middlewares: robots.txt, headers, retries, redirects, login, cookies, proxies, pacing, WARC."""

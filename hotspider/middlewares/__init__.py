"""The requester: robots.txt, pacing, redirects, revisits, HTTP and the browser."""

"""The requester: download handlers, the browser, the address guard, and fetches outside a crawl."""

"""The tables: documents on the web, configured lists, and what the crawls have stored."""

"""Renders pages in a Chromium that has no network of its own: our downloader fetches for it."""

"""Loads pages in Chromium, for sources with `render` and for requests with `playwright` in their meta."""

"""Scrapy commands that hotspider overrides."""

"""Joins a visit, which is one coroutine, to Scrapy's requests, callbacks and pipelines."""

"""Scrapy signals that hotspider's components send to each other."""

downloader_closed = object()
"""The last notice before the item pipelines close. Scrapy's own `spider_closed` comes after that."""

crawl_started = object()
"""`catalogue: Catalogue, mode: str`. A list or site spider begins its work."""

list_visited = object()
"""`visit: ListVisit`. It is over, and its entries have left the pipelines. Receivers cannot be async."""

item_without_visit = object()
"""`item`. It has left the pipelines of a list or site, and no visit stores it. Receivers cannot be async."""

snapshots_stored = object()
"""`snapshots: list[Snapshot]`. They are in MongoDB. Imported history does not send this."""

pages_stored = object()
"""`pages: list[Page]`. These new or changed pages are in MongoDB."""

sources_failed = object()
"""`names: list[str]`. A failure or a warning of each is in its stored state."""

catalogue_changed = object()
"""`catalogue: Catalogue`. A `forever` crawl has read the config folder again."""

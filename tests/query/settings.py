"""A user's settings module with no pause between a query's requests."""

from hotspider.settings import *  # noqa: F403

DOWNLOAD_DELAY = 0

"""This project's Scrapy settings. Both `scrapy` and `hotspider` read them."""

from hotspider.settings import *  # noqa: F403

SPIDER_MODULES = ["myproject.spiders"]
NEWSPIDER_MODULE = "myproject.spiders"

# Your components run together with hotspider's, which you need not list.
# ITEM_PIPELINES = {"myproject.pipelines.MyPipeline": 300}
# DOWNLOADER_MIDDLEWARES = {"myproject.middlewares.MyDownloaderMiddleware": 543}
# SPIDER_MIDDLEWARES = {"myproject.middlewares.MySpiderMiddleware": 543}

"""Scrapy settings. The add-on wires every component, and yields to whatever is set here."""

BOT_NAME = "hotspider"
ADDONS = {"hotspider.addon.Addon": 0}

# Scrapy reads these before it loads add-ons.
COMMANDS_MODULE = "hotspider.commands"
SPIDER_LOADER_CLASS = "hotspider.spiders.loader.ConfigSpiderLoader"

"""The spider loader, and the two generic spiders: requests out, items in."""

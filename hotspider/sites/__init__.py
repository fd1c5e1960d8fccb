"""A site's queue, links, traps and visits."""

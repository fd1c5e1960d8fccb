"""Finds the list on a page from its structure alone, and says which config keys would read it."""

"""The query language and its tables."""

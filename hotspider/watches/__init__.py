"""Watches: match what crawls store, tell people once, and fetch what they asked for."""

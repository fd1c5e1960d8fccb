"""Spelling, the keyword rule, words, and the translations of our own phrases."""

"""The generic spiders, and the fetcher that every other part borrows."""

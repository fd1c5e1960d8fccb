"""One visit to a list: its requests, reading, details, and each entry's identity."""

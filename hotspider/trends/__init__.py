"""History, events, hot keywords and watches."""

"""History, stories, hot keywords and watches."""

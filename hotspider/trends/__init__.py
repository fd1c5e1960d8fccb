"""Lists over time: history, keywords, comparisons, import and export."""

"""Items to storage and to feed exports."""

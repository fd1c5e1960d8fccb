"""Feed exporters that can write everything an item may hold."""

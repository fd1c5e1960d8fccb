"""How each service takes a message: its address, its limits, and what its answers mean."""

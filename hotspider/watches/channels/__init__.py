"""Where alerts are sent: each service's limits, and what its answers mean."""

"""Every rule behind ok, degraded and failing, and the checks of `hotspider doctor`."""

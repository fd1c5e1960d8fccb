"""`hotspider doctor`: what works from where the user is, and what to do about the rest."""

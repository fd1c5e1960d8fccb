"""Follow what is trending on the web, and treat any site as a table."""

from hotspider.moved import keep_old_paths

__version__ = "1.0.0"

keep_old_paths()

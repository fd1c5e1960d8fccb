"""Follow what is trending on the web, and treat any site as a table."""

__version__ = "2.0.0"

"""Follow what is trending on the web, and treat any site as a table."""

__version__ = "1.0.0"

"""The key by which a file is excepted from robots.txt."""

from pydantic import Field

from hotspider.config.values import ConfigModel


class RobotsException(ConfigModel):
    """A recorded reason not to apply robots.txt's Allow and Disallow. Crawl-delay still holds."""

    ignore: str = Field(min_length=3)
    """Why, such as "a documented API whose terms allow this"."""

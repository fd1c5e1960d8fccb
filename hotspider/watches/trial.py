"""Sends a test message to each of a watch's channels."""

from hotspider.config.watches import Watch
from hotspider.watches.carriers.base import ChannelError
from hotspider.watches.channels import channels_of
from hotspider.watches.messages import one_line


async def try_channels(watch: Watch, text: str) -> dict[str, str | None]:
    """By each channel's id, why it did not take the message, or None if it did."""
    errors: dict[str, str | None] = {}
    for channel in channels_of(watch):
        try:
            await channel.send(one_line(watch.title or watch.name), text)
            errors[channel.id] = None
        except ChannelError as error:
            errors[channel.id] = str(error)
    return errors

"""Checks the channels of a watch. People would see a message, so one is sent only when asked for."""

import asyncio

from hotspider.config.watches import Watch
from hotspider.doctor.findings import Finding
from hotspider.watches.carriers.base import ChannelError
from hotspider.watches.channels import Channel


async def check_channel(watch: Watch, channel: Channel, *, send: bool) -> Finding:
    name = f"{watch.name} {channel.id}"
    fault = await asyncio.to_thread(channel.fault)
    if not fault and not send:
        return Finding("channel", name, "untried", "Its address is valid. --send sends it a message.")
    if not fault:
        try:
            await channel.send(watch.name, "This is a test message from hotspider.")
            return Finding("channel", name, "ok", "It accepted a test message.")
        except ChannelError as error:
            fault = str(error)
    position = watch.notify.index(channel.template) + 1
    advice = f"Check address {position} of `notify`. Then: hotspider watch {watch.name} --test"
    return Finding("channel", name, "failed", fault, advice)

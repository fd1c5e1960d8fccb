"""`-O out.xml` and `-O out.marshal`, whose exporters in Scrapy cannot write all that an item may hold."""

import re
from datetime import datetime
from typing import Any

from scrapy.exporters import MarshalItemExporter, XmlItemExporter

_NOT_IN_TEXT = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_NOT_IN_NAME = re.compile(r"[^-.\w]|^(?=[-.\d]|$)")


class XmlExporter(XmlItemExporter):
    def serialize_field(self, field: Any, name: str, value: Any) -> Any:
        return _for_xml(_without_dates(value))


class MarshalExporter(MarshalItemExporter):
    def serialize_field(self, field: Any, name: str, value: Any) -> Any:
        return _without_dates(value)


def _without_dates(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_dates(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [_without_dates(inner) for inner in value]
    return value.isoformat() if isinstance(value, datetime) else value


def _for_xml(value: Any) -> Any:
    if isinstance(value, dict):
        return {_NOT_IN_NAME.sub("_", name): _for_xml(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [_for_xml(inner) for inner in value]
    return "" if value is None else _NOT_IN_TEXT.sub("\ufffd", str(value))

"""What every table has."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from hotspider.query.plan import Schema
from hotspider.query.session import Session
from hotspider.query.syntax import Select
from hotspider.query.values import Row


@dataclass(frozen=True, kw_only=True)
class Table(ABC):
    name: str
    description: str
    example: str
    keys: Mapping[str, bool] = field(default_factory=dict)
    """The inputs that say what to fetch, each with whether it is required."""
    schema: Schema | None = None

    @abstractmethod
    async def select(self, select: Select, session: Session) -> list[Row]:
        """The answer to a select whose sub-selects have been run."""

    def describe(self) -> dict[str, Any]:
        """In the shape of YQL's DESC. `field` is our own addition."""
        keys = [
            {"name": name, "type": "xs:string", **({"required": "true"} if is_required else {})}
            for name, is_required in self.keys.items()
        ]
        fields = [{"name": name, "type": str(kind)} for name, kind in (self.schema or {}).items()]
        return {
            "name": self.name,
            "security": "ANY",
            "meta": {"description": self.description, "sampleQuery": self.example},
            "request": {"select": {"key": keys} if keys else None},
            **({"field": fields} if fields else {}),
        }

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class LimitStatus:
    """One limit at one moment."""

    name: str | None
    source: Literal["set", "stated", "learned"]
    amount: float
    counts: Literal["requests", "units", "in flight"]
    window: float | None
    """In seconds."""
    used: float | None
    binds: bool
    """Whether it is the one that holds the next call back for longest."""


@dataclass(frozen=True)
class Status:
    """A limiter at one moment. It prints as a few lines for a person."""

    queued: int
    in_flight: int
    paused_for: float | None
    """In seconds."""
    limits: list[LimitStatus]
    other_models: dict[str, Status]
    """The language models after the first, which have limiters of their own."""
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text


def status_of(fields: dict[str, Any]) -> Status:
    limits = [LimitStatus(**limit) for limit in fields.pop("limits")]
    models = {model: status_of(status) for model, status in fields.pop("other_models").items()}
    return Status(limits=limits, other_models=models, **fields)

"""An adaptive rate limiter for calling APIs whose quota belongs to someone else."""

from typing import TYPE_CHECKING

from ._httpx import AsyncTransport, Transport
from ._limiter import Limiter
from ._permit import Permit
from ._rejected import Rejected
from ._status import LimitStatus, Status

__all__ = ["AsyncTransport", "LimitStatus", "Limiter", "Permit", "Rejected", "Status", "Transport"]

if TYPE_CHECKING:
    from ._requests import RequestsAdapter as RequestsAdapter
else:

    def __getattr__(name: str) -> type:
        # It needs requests, which only its users have.
        if name == "RequestsAdapter":
            from ._requests import RequestsAdapter

            return RequestsAdapter
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

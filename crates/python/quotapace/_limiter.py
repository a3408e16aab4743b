from __future__ import annotations

import functools
import json
import logging
import os
import sys
import weakref
from datetime import timedelta
from typing import Literal

from ._core import MAX_SETTINGS_BYTES, Core
from ._permit import Permit
from ._status import Status, status_of

_log = logging.getLogger("quotapace").log
_cores: weakref.WeakSet[Core] = weakref.WeakSet()


class Limiter:
    """An adaptive limit on the calls to one quota. Any threads and event loops may share it.

    It needs no options. They are those of a settings file in snake case, with durations in seconds:
    `Limiter("api", limits="500 requests/min, 20 in flight", max_wait=30)`.
    """

    def __init__(self, name: str, **options: object) -> None:
        # JSON has no infinity, and the options read it as a word.
        plain = json.loads(json.dumps(options, default=_seconds), parse_constant=str)
        self._hold(Core.with_options(name, json.dumps(plain), _log))

    @classmethod
    def from_file(cls, path: str | os.PathLike[str], name: str | None = None) -> Limiter:
        """The limiter `name` of an appsettings.json, or its only one, with the environment on top."""
        with open(path, "rb") as file:
            settings = file.read(MAX_SETTINGS_BYTES + 1)
        limiter = cls.__new__(cls)
        try:
            limiter._hold(Core.with_settings(name, settings, list(os.environ.items()), _log))
        except ValueError as error:
            raise ValueError(f"cannot use {os.fspath(path)}: {error}") from None
        return limiter

    @property
    def name(self) -> str:
        """Its name in errors and in the log."""
        return self._core.name

    def acquire(
        self,
        cost: float = 1,
        *,
        priority: Literal["normal", "interactive"] = "normal",
        max_wait: float | None = None,
    ) -> Permit:
        """A turn for a call over any protocol, to be entered by `with` or `async with`.

        With `max_wait`, that raises Rejected after so many seconds, or at once if the wait under
        the current limits is longer.
        """
        return Permit(functools.partial(self._core.acquire, cost, priority, max_wait))

    def status(self) -> Status:
        """Each limit with its source, which of them binds, the queue and any pause."""
        return status_of(json.loads(self._core.status()))

    def resume(self) -> None:
        """Ends the pause. If the API still wants one, its next answer begins another."""
        self._core.resume()

    def __repr__(self) -> str:
        return f"<quotapace.Limiter {self.name!r}>"

    def _hold(self, core: Core) -> None:
        self._core = core
        _cores.add(core)


def _seconds(value: object) -> float:
    if isinstance(value, timedelta):
        return value.total_seconds()
    raise TypeError(f"an option cannot be a {type(value).__name__}: {value!r}")


def _start_child() -> None:
    for core in _cores:
        core.start_child()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_start_child)

from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias, final

__all__ = [
    "BODY_LIMIT",
    "BODY_PATIENCE",
    "LAST_WORD",
    "MAX_SETTINGS_BYTES",
    "UPLOAD_MEMORY",
    "USUAL_ATTEMPTS",
    "WISH_HEADERS",
    "Call",
    "Client",
    "Core",
]

BODY_LIMIT: int
BODY_PATIENCE: float
LAST_WORD: tuple[str, str]
MAX_SETTINGS_BYTES: int
UPLOAD_MEMORY: int
USUAL_ATTEMPTS: int
WISH_HEADERS: list[str]

_Pairs: TypeAlias = Sequence[tuple[str | bytes, str | bytes]]
_Log: TypeAlias = Callable[[int, str], object]

@final
class Core:
    @staticmethod
    def with_options(name: str, json: str, log: _Log) -> Core: ...
    @staticmethod
    def with_settings(
        name: str | None, file: bytes, variables: list[tuple[str, str]], log: _Log
    ) -> Core: ...
    @property
    def name(self) -> str: ...
    def acquire(self, cost: float, priority: str, max_wait: float | None) -> Call: ...
    def client(self, provider: str | None, max_attempts: int) -> Client: ...
    def status(self) -> str: ...
    def resume(self) -> None: ...
    def start_child(self) -> None: ...

@final
class Client:
    def request(
        self,
        method: str,
        host: str | bytes,
        target: str | bytes,
        headers: _Pairs,
        body: str | bytes,
        cost: float | None,
    ) -> Call:
        """Asks for a first attempt. The body is empty if it is a stream."""

@final
class Call:
    @property
    def has_wishes(self) -> bool:
        """Whether its request has any of WISH_HEADERS."""

    @property
    def is_granted(self) -> bool:
        """Whether its first attempt may be sent with no wait."""

    def look(self, home: int, bell: Callable[[], object]) -> float | None:
        """None once it may be sent, or the seconds to sleep unless `bell` rings. Raises Rejected."""

    def answer(
        self, status: int, headers: _Pairs, body: bytes | None = None
    ) -> Literal["read_body", "resend", "done", "deliver", "watch", "last_word"]: ...
    def resends_broken(self, is_unsent: bool) -> bool: ...
    def watch(self, piece: bytes) -> None: ...
    def report(self, outcome: str, retry_after: float | None) -> None: ...
    def report_response(self, status: int, headers: _Pairs) -> None: ...
    def settle(self, cost: float) -> None: ...
    def end(self) -> None: ...

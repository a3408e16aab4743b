from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Literal, final

from ._core import Call
from ._waiting import wait, wait_async


@final
class Permit:
    """One call's turn. `with` or `async with` waits for it, and the call is in flight inside.

    A block that ends without a report counts as accepted. One that raises teaches nothing.
    """

    def __init__(self, ask: Callable[[], Call]) -> None:
        self._ask = ask
        self._call: Call | None = None
        self._is_reported = False

    def report(
        self,
        outcome: Literal["accepted", "throttled", "overloaded", "ignored"],
        retry_after: float | None = None,
    ) -> None:
        """Tells how the call fared, and for how many seconds the API asked us to wait."""
        self._open_call().report(outcome, retry_after)
        self._is_reported = True

    def report_response(self, status: int, headers: Mapping[str, object]) -> None:
        """Tells what an HTTP response from any client said."""
        self._open_call().report_response(status, [(name, str(headers[name])) for name in headers])
        self._is_reported = True

    def settle(self, cost: float) -> None:
        """Corrects the cost to what the call really took."""
        self._open_call().settle(cost)

    def __enter__(self) -> Permit:
        call = self._begin()
        try:
            if not call.is_granted:
                wait(call)
        except BaseException as error:
            self.__exit__(type(error))
            raise
        return self

    async def __aenter__(self) -> Permit:
        call = self._begin()
        try:
            if not call.is_granted:
                await wait_async(call)
        except BaseException as error:
            self.__exit__(type(error))
            raise
        return self

    def __exit__(self, raised: type[BaseException] | None, *_: object) -> None:
        call, self._call = self._open_call(), None
        try:
            if raised is None and not self._is_reported:
                call.report("accepted", None)
        finally:
            call.end()

    async def __aexit__(self, raised: type[BaseException] | None, *_: object) -> None:
        self.__exit__(raised)

    def _begin(self) -> Call:
        if self._call is not None:
            raise RuntimeError("this permit is in use: call acquire() for each call")
        self._call, self._is_reported = self._ask(), False
        return self._call

    def _open_call(self) -> Call:
        if self._call is None:
            raise RuntimeError(
                "a permit is used inside its block: with limiter.acquire() as permit"
            )
        return self._call

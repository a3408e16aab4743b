"""Transports for httpx and httpx2."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ._core import LAST_WORD, USUAL_ATTEMPTS, WISH_HEADERS, Call
from ._httpx_body import AsyncBody, Body
from ._httpx_library import Library, environments_proxies, library_of
from ._limiter import Limiter
from ._upload import Kept, is_seekable
from ._waiting import has_turn, has_turn_async, wait, wait_async

# Neither library need be installed, and neither checks a transport's class.
if TYPE_CHECKING:
    from httpx import AsyncBaseTransport, BaseTransport
    from httpx2 import AsyncBaseTransport as AsyncBaseTransport2
    from httpx2 import BaseTransport as BaseTransport2
    from typing_extensions import Self
else:
    BaseTransport, BaseTransport2, AsyncBaseTransport, AsyncBaseTransport2 = (
        type("Base", (), {}) for _ in range(4)
    )


class _Pacer:
    _USUAL_KIND: str

    def __init__(
        self,
        limiter: Limiter,
        transport: Any = None,
        *,
        provider: str | None = None,
        max_attempts: int = USUAL_ATTEMPTS,
        cost: Callable[[Any], float | None] | None = None,
    ) -> None:
        """Paces requests with `limiter`, and sends them by `transport` or by the usual one.

        `provider` names the API behind a gateway, such as "github". `cost` estimates a request's
        units. With `max_attempts=1` no call is sent again.
        """
        self._client = limiter._core.client(provider, max_attempts)
        self._resends = max_attempts > 1
        self._cost = cost
        self._given = transport
        self._made: dict[tuple[Library, str | None], Any] = {}
        self._proxy_for = environments_proxies()

    def _below(self, library: Library, url: Any) -> Any:
        key = (library, self._proxy_for and self._proxy_for(url.scheme, url.netloc))
        made = self._made.get(key)
        return made or self._made.setdefault(key, library.transport(self._USUAL_KIND, key[1]))

    def _all_below(self) -> list[Any]:
        return [self._given] if self._given else list(self._made.values())

    def _ask(self, library: Library, request: Any) -> Call:
        url = request.url
        body = request.read() if isinstance(request.stream, library.whole_body) else b""
        cost = self._cost(request) if self._cost else None
        headers = request.headers.raw
        return self._client.request(request.method, url.raw_host, url.raw_path, headers, body, cost)


class Transport(_Pacer, BaseTransport, BaseTransport2):
    """Makes each request of a `Client` wait its turn, learns from it, and resends a throttled one."""

    _USUAL_KIND = "HTTPTransport"

    def handle_request(self, request: Any) -> Any:
        library = library_of(type(request.url).__module__)
        below = self._given or self._below(library, request.url)
        call, response, upload = self._ask(library, request), None, None
        try:
            if self._resends and not _can_repeat(library, request.stream):
                upload = library.upload(request.stream)
            if call.has_wishes or upload:
                request = _to_send(library, request, upload)
            if not call.is_granted:
                wait(call)
            while True:
                try:
                    response = below.handle_request(request)
                except library.module.PoolTimeout:
                    if self._given:
                        raise
                    _lift_pool_timeout(request)
                    continue
                except library.broken_connection as error:
                    is_unsent = isinstance(error, library.module.ConnectError)
                    if call.resends_broken(is_unsent) and has_turn(call, upload):
                        continue
                    raise
                step = call.answer(response.status_code, response.headers.raw)
                if step == "done":
                    return response
                body = response.stream = library.body(response, library.decode)
                if step == "read_body":
                    body.read_start()
                    step = call.answer(
                        response.status_code, response.headers.raw, body.decoded_start()
                    )
                if step != "resend" or not has_turn(call, upload):
                    return _hand_over(response, body, call, step)
                response.close()
        except BaseException:
            call.end()
            if response is not None:
                response.close()
            raise
        finally:
            if upload:
                upload.forget()

    def close(self) -> None:
        for below in self._all_below():
            below.close()

    def __enter__(self) -> Self:
        if self._given:
            self._given.__enter__()
        return self

    def __exit__(self, exc_type: Any = None, exc_value: Any = None, traceback: Any = None) -> None:
        self.close()


class AsyncTransport(_Pacer, AsyncBaseTransport, AsyncBaseTransport2):
    """The same as `Transport`, for an `AsyncClient` on asyncio."""

    _USUAL_KIND = "AsyncHTTPTransport"

    async def handle_async_request(self, request: Any) -> Any:
        library = library_of(type(request.url).__module__)
        below = self._given or self._below(library, request.url)
        call, response, upload = self._ask(library, request), None, None
        try:
            if self._resends and not _can_repeat(library, request.stream):
                upload = library.async_upload(request.stream)
            if call.has_wishes or upload:
                request = _to_send(library, request, upload)
            if not call.is_granted:
                await wait_async(call)
            while True:
                try:
                    response = await below.handle_async_request(request)
                except library.module.PoolTimeout:
                    if self._given:
                        raise
                    _lift_pool_timeout(request)
                    continue
                except library.broken_connection as error:
                    is_unsent = isinstance(error, library.module.ConnectError)
                    if call.resends_broken(is_unsent) and await has_turn_async(call, upload):
                        continue
                    raise
                step = call.answer(response.status_code, response.headers.raw)
                if step == "done":
                    return response
                body = response.stream = library.async_body(response, library.decode)
                if step == "read_body":
                    await body.read_start()
                    step = call.answer(
                        response.status_code, response.headers.raw, body.decoded_start()
                    )
                if step != "resend" or not await has_turn_async(call, upload):
                    return _hand_over(response, body, call, step)
                await response.aclose()
        except BaseException:
            call.end()
            if response is not None:
                await response.aclose()
            raise
        finally:
            if upload:
                upload.forget()

    async def aclose(self) -> None:
        for below in self._all_below():
            await below.aclose()

    async def __aenter__(self) -> Self:
        if self._given:
            await self._given.__aenter__()
        return self

    async def __aexit__(
        self, exc_type: Any = None, exc_value: Any = None, traceback: Any = None
    ) -> None:
        await self.aclose()


def _can_repeat(library: Library, stream: Any) -> bool:
    """Whether it is whole, or a form whose files httpx reads from their start each time."""
    if isinstance(stream, library.whole_body):
        return True
    files = [getattr(field, "file", b"") for field in getattr(stream, "fields", ())]
    return bool(files) and all(isinstance(it, (bytes, str)) or is_seekable(it) for it in files)


def _to_send(library: Library, request: Any, upload: Kept | None) -> Any:
    """A copy without the wishes, whose body is `upload` if there is one."""
    headers = request.headers.copy()
    for name in WISH_HEADERS:
        headers.pop(name, None)
    stream = upload or request.stream
    parts = {"headers": headers, "stream": stream, "extensions": request.extensions}
    return library.module.Request(request.method, request.url, **parts)


def _lift_pool_timeout(request: Any) -> None:
    """The wait for a connection of our own pool is part of the wait for a turn."""
    timeouts = {**request.extensions["timeout"], "pool": None}
    request.extensions = {**request.extensions, "timeout": timeouts}


def _hand_over(response: Any, body: Body | AsyncBody, call: Call, step: str) -> Any:
    body.call = call
    if step == "watch":
        body.watch()
    elif step == "last_word":
        response.headers.update([LAST_WORD])
    # A mock's or a cache's response comes already read, and is never closed again.
    if response.is_closed:
        call.watch(response.content)
        body.end()
    return response

"""An adapter for requests."""

from __future__ import annotations

import io
from collections.abc import Callable, Generator, Iterator
from typing import Any

import requests
import urllib3
from requests.adapters import HTTPAdapter

from ._core import LAST_WORD, USUAL_ATTEMPTS, WISH_HEADERS, Call
from ._limiter import Limiter
from ._upload import Upload, is_seekable
from ._waiting import has_turn, wait

# How much of a pipe is read at a time.
_PIECE = 64 << 10


class RequestsAdapter(HTTPAdapter):
    """Makes each request of a `Session` wait its turn, learns from it, and resends a throttled one.

    It takes the choices of a `Transport`, and passes any others to `HTTPAdapter`.
    """

    def __init__(
        self,
        limiter: Limiter,
        *,
        provider: str | None = None,
        max_attempts: int = USUAL_ATTEMPTS,
        cost: Callable[[requests.PreparedRequest], float | None] | None = None,
        **pool: Any,
    ) -> None:
        super().__init__(**pool)
        self._client = limiter._core.client(provider, max_attempts)
        self._resends = max_attempts > 1
        self._cost = cost

    def send(
        self, request: requests.PreparedRequest, stream: bool = False, *more: Any, **named: Any
    ) -> requests.Response:
        body: Any = request.body
        start = body.tell() if is_seekable(body) else None
        needs_copy = self._resends and start is None and _is_stream(body)
        upload = Upload(_pieces(body)) if needs_copy else None
        call = self._ask(request)
        try:
            if call.has_wishes or upload:
                request = request.copy()
                request.body = upload or body
                for name in WISH_HEADERS:
                    request.headers.pop(name, None)
            if not call.is_granted:
                wait(call)
            while True:
                if start is not None:
                    body.seek(start)
                try:
                    response = super().send(request, stream, *more, **named)
                except requests.ConnectionError as error:
                    is_broken = not isinstance(error, requests.Timeout)
                    resends = is_broken and call.resends_broken(_is_unsent(error))
                    if resends and has_turn(call, upload):
                        continue
                    raise
                step, failure = _report(call, response)
                if step == "done":
                    return response
                if step != "resend" or not has_turn(call, upload):
                    break
            if failure:
                raise failure
            if step == "last_word":
                response.headers.update([LAST_WORD])
            _hand_over(response, call, stream, is_watched=step == "watch")
            return response
        except BaseException:
            call.end()
            raise
        finally:
            if upload:
                upload.forget()
                # A hook may send `response.request` again, as digest authentication does.
                request.body = body

    def _ask(self, request: requests.PreparedRequest) -> Call:
        host, target = _host_and_target(request.url or "")
        return self._client.request(
            request.method or "",
            host,
            target,
            list(request.headers.lower_items()),
            request.body if isinstance(request.body, (bytes, str)) else b"",
            self._cost(request) if self._cost else None,
        )


def _is_stream(body: Any) -> bool:
    """As urllib3 tells it from a text or a buffer."""
    if body is None or isinstance(body, (bytes, str)):
        return False
    try:
        memoryview(body)
    except TypeError:
        return True
    return hasattr(body, "read")


def _pieces(stream: Any) -> Iterator[bytes | str]:
    if hasattr(stream, "read"):
        while piece := stream.read(_PIECE):
            yield piece
    else:
        yield from stream


def _host_and_target(url: str) -> tuple[str, str]:
    """Of a prepared URL, which always has a path. `urlsplit` would take longer than all the rest."""
    origin, slash, rest = url.partition("://")[2].partition("/")
    return origin.rpartition("@")[2].partition(":")[0], slash + rest.partition("#")[0]


def _is_unsent(error: requests.ConnectionError) -> bool:
    reasons = (getattr(cause, "reason", None) for cause in error.args)
    return any(isinstance(it, urllib3.exceptions.NewConnectionError) for it in reasons)


def _report(call: Call, response: requests.Response) -> tuple[str, Exception | None]:
    """The next step, and the error that cut the body short."""
    headers = list(response.headers.lower_items())
    step, failure = call.answer(response.status_code, headers), None
    if step == "read_body":
        try:
            body = response.content
        except requests.RequestException as error:
            body, failure = b"", error
        step = call.answer(response.status_code, headers, body)
        # For a caller who reads `raw`. The session takes cookies from the original.
        response.raw = urllib3.HTTPResponse(
            io.BytesIO(body),
            status=response.status_code,
            preload_content=False,
            original_response=getattr(response.raw, "_original_response", None),
        )
    return step, failure


def _hand_over(response: requests.Response, call: Call, stream: bool, is_watched: bool) -> None:
    if stream and response.raw.connection is not None:
        # A wrapper would have to copy all of urllib3's ways to read.
        response.raw.__class__ = _HeldBody
        response.raw.call, response.raw.is_watched = call, is_watched
        return
    # The session would read it next.
    body = response.content
    if is_watched:
        call.watch(body)
    call.end()


class _HeldBody(urllib3.HTTPResponse):
    """A streamed body, whose call is in flight until it ends or is closed."""

    call: Call
    is_watched: bool
    _is_streaming = False

    def stream(self, *more: Any, **named: Any) -> Generator[bytes, None, None]:
        self._is_streaming = True
        try:
            for piece in super().stream(*more, **named):
                if self.is_watched:
                    self.call.watch(piece)
                yield piece
        finally:
            self.call.end()

    def release_conn(self) -> None:
        super().release_conn()
        # This comes before the last piece does.
        if not self._is_streaming:
            self.call.end()

    def close(self) -> None:
        super().close()
        self.call.end()

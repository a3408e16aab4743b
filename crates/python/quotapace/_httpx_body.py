"""A body that keeps its call in flight, and whose start can be read without taking it."""

from __future__ import annotations

import time
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from types import AsyncGeneratorType
from typing import Any

from ._core import BODY_LIMIT, BODY_PATIENCE, Call

Decode = Callable[[str, bytes], Iterable[bytes]]


class _Shared:
    call: Call | None = None
    _start = b""
    _error: Exception | None = None
    _is_watched = False
    _coded: bytearray | None = None

    def __init__(self, response: Any, decode: Decode) -> None:
        self._stream, self._headers, self._decode = response.stream, response.headers, decode

    def decoded_start(self) -> bytes:
        start = bytearray()
        for piece in self._decoded(self._start):
            start += piece
            if len(start) >= BODY_LIMIT:
                break
        return bytes(start)

    def watch(self) -> None:
        self._is_watched = True
        # httpx has no public decoder that takes a piece at a time.
        self._coded = bytearray() if "content-encoding" in self._headers else None

    def _decoded(self, raw: bytes) -> Iterable[bytes]:
        return self._decode(self._headers.get("content-encoding", "identity"), raw)

    def _keep(self, start: bytearray, piece: bytes, began: float) -> bool:
        """Whether to read on."""
        start += piece
        return len(start) < BODY_LIMIT and time.monotonic() < began + BODY_PATIENCE

    def _show(self, piece: bytes) -> None:
        if self._coded is not None:
            self._coded += piece[: BODY_LIMIT - len(self._coded)]
        elif self.call:
            self.call.watch(piece)

    def end(self) -> None:
        call, self.call = self.call, None
        if call:
            if self._coded:
                for piece in self._decoded(bytes(self._coded)):
                    call.watch(piece)
            call.end()


class Body(_Shared):
    _rest: Iterator[bytes] | None = None

    def read_start(self) -> None:
        self._rest, start, began = iter(self._stream), bytearray(), time.monotonic()
        try:
            for piece in self._rest:
                if not self._keep(start, piece, began):
                    break
            else:
                # The connection is free for others, though the answer is kept.
                self._stream.close()
        except Exception as error:  # noqa: BLE001 - the caller gets it, when it reads that far
            self._error = error
        self._start = bytes(start)

    def __iter__(self) -> Iterator[bytes]:
        try:
            if self._start:
                self._show(self._start)
                yield self._start
            if self._error:
                raise self._error
            for piece in self._rest or self._stream:
                if self._is_watched:
                    self._show(piece)
                yield piece
        finally:
            self.end()

    def close(self) -> None:
        try:
            self._stream.close()
        finally:
            self.end()


class AsyncBody(_Shared):
    _rest: AsyncIterator[bytes] | None = None

    async def read_start(self) -> None:
        self._rest, start, began = aiter(self._stream), bytearray(), time.monotonic()
        try:
            async for piece in self._rest:
                if not self._keep(start, piece, began):
                    break
            else:
                await self._stream.aclose()
        except Exception as error:  # noqa: BLE001 - the caller gets it, when it reads that far
            self._error = error
        self._start = bytes(start)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        rest = self._rest or aiter(self._stream)
        try:
            if self._start:
                self._show(self._start)
                yield self._start
            if self._error:
                raise self._error
            async for piece in rest:
                if self._is_watched:
                    self._show(piece)
                yield piece
        finally:
            self.end()
            # Left to the collector, it would be closed in another task, or never.
            if isinstance(rest, AsyncGeneratorType):
                await rest.aclose()

    async def aclose(self) -> None:
        try:
            await self._stream.aclose()
        finally:
            self.end()

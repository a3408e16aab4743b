"""A request's body that is a stream. What has been sent of it is kept, for another attempt."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator
from typing import ClassVar

from ._core import UPLOAD_MEMORY


def is_seekable(body: object) -> bool:
    """Whether it is a file that can be read again, and so needs no copy."""
    seekable = getattr(body, "seekable", None)
    return bool(seekable and seekable())


class Kept:
    """The pieces that have been sent, for as long as none is lost."""

    _size_of_all: ClassVar[int] = 0

    def __init__(self) -> None:
        self.is_whole = True
        self._pieces: list[bytes] = []

    def forget(self) -> None:
        """An attempt that is under way goes on."""
        pieces, self._pieces, self.is_whole = self._pieces, [], False
        self._count(-sum(map(len, pieces)))

    def _start(self) -> list[bytes]:
        """A retry below the limiter may read it again, and must not take its end for all of it."""
        if not self.is_whole:
            raise RuntimeError("the request's body is a stream that can no longer be sent whole")
        return self._pieces

    def _keep(self, piece: bytes | str) -> bytes:
        # A source may fill one buffer over and over. `bytes` would take a number for a length.
        piece = piece.encode() if isinstance(piece, str) else b"".join([piece])
        if self.is_whole:
            self._pieces.append(piece)
            self._count(len(piece))
            if Kept._size_of_all > UPLOAD_MEMORY:
                self.forget()
        return piece

    @staticmethod
    def _count(size: int) -> None:
        # With no call in this line, no other thread can come between its read and its write.
        Kept._size_of_all += size


class Upload(Kept):
    def __init__(self, source: Iterable[bytes | str]) -> None:
        super().__init__()
        self._rest = iter(source)

    def __iter__(self) -> Iterator[bytes]:
        yield from self._start()
        try:
            for piece in self._rest:
                yield self._keep(piece)
        except Exception:
            # Another attempt would end where the source failed, and pass for whole.
            self.forget()
            raise


class AsyncUpload(Kept):
    def __init__(self, source: AsyncIterable[bytes]) -> None:
        super().__init__()
        self._rest = aiter(source)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        for piece in self._start():
            yield piece
        try:
            async for piece in self._rest:
                yield self._keep(piece)
        except (Exception, asyncio.CancelledError):
            self.forget()
            raise

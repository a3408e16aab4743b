"""httpx or httpx2, whichever a request comes from. They have the same names, but not one class."""

from __future__ import annotations

import contextlib
import functools
import importlib
import urllib.request
from collections.abc import Callable, Iterator
from typing import Any

from ._httpx_body import AsyncBody, Body
from ._upload import AsyncUpload, Upload

# As in OpenAI's SDK. Under httpx's own 100, calls that have had their turn would wait again for a
# connection.
_POOL = {"max_connections": 1000, "max_keepalive_connections": 100}
# So that little is decoded at a time.
_SLICE = 1024


class Library:
    def __init__(self, name: str) -> None:
        self.module = module = importlib.import_module(name)
        self.broken_connection: tuple[type[Exception], ...] = (
            module.NetworkError,
            module.RemoteProtocolError,
        )
        self.whole_body: type = module.ByteStream
        # A client takes only streams of its own classes.
        self.body: type[Body] = type("Body", (Body, module.SyncByteStream), {})
        self.async_body: type[AsyncBody] = type("Body", (AsyncBody, module.AsyncByteStream), {})
        self.upload: type[Upload] = type("Upload", (Upload, module.SyncByteStream), {})
        self.async_upload: type[AsyncUpload] = type(
            "Upload", (AsyncUpload, module.AsyncByteStream), {}
        )

    def transport(self, kind: str, proxy: str | None) -> Any:
        return getattr(self.module, kind)(limits=self.module.Limits(**_POOL), proxy=proxy)

    def decode(self, coding: str, raw: bytes) -> Iterator[bytes]:
        """As much of a body as can be decoded."""
        slices = (raw[start : start + _SLICE] for start in range(0, len(raw), _SLICE))
        response = self.module.Response(200, headers={"content-encoding": coding}, content=slices)
        with contextlib.suppress(self.module.DecodingError):
            yield from response.iter_bytes()


@functools.cache
def library_of(module: str) -> Library:
    return Library(module.partition(".")[0])


def environments_proxies() -> Callable[[str, bytes], str | None] | None:
    """The proxy for a scheme and a host. A client that is given a transport no longer looks."""
    proxies = urllib.request.getproxies()

    @functools.lru_cache
    def proxy_for(scheme: str, netloc: bytes) -> str | None:
        proxy = proxies.get(scheme) or proxies.get("all")
        if not proxy or urllib.request.proxy_bypass(netloc.decode()):
            return None
        return proxy if "://" in proxy else f"http://{proxy}"

    return proxy_for if proxies.keys() & {"http", "https", "all"} else None

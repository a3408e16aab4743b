"""How a thread or a task sleeps until its call's turn."""

import asyncio
import contextlib
import functools
import math
import queue

from ._core import Call
from ._rejected import Rejected
from ._upload import Kept

_THREADS = 0
# Ctrl-C does not end a wait on Windows, or if the signal went to another thread.
_LONGEST_SLEEP = 1.0


def wait(call: Call) -> None:
    rings: queue.SimpleQueue[None] = queue.SimpleQueue()
    bell = functools.partial(rings.put, None)
    while (seconds := call.look(_THREADS, bell)) is not None:
        with contextlib.suppress(queue.Empty):
            rings.get(timeout=min(seconds, _LONGEST_SLEEP))


async def wait_async(call: Call) -> None:
    loop = asyncio.get_running_loop()
    rung = asyncio.Event()
    bell = functools.partial(loop.call_soon_threadsafe, rung.set)
    while (seconds := call.look(id(loop), bell)) is not None:
        timer = loop.call_later(seconds, rung.set) if seconds < math.inf else None
        try:
            await rung.wait()
        finally:
            if timer:
                timer.cancel()
        rung.clear()


def has_turn(call: Call, upload: Kept | None) -> bool:
    """Waits to send a call again. Its last answer tells the caller more than a rejection would."""
    if _ends_for_lost_body(call, upload):
        return False
    try:
        wait(call)
    except Rejected:
        return False
    return True


async def has_turn_async(call: Call, upload: Kept | None) -> bool:
    if _ends_for_lost_body(call, upload):
        return False
    try:
        await wait_async(call)
    except Rejected:
        return False
    return True


def _ends_for_lost_body(call: Call, upload: Kept | None) -> bool:
    is_lost = upload is not None and not upload.is_whole
    if is_lost:
        call.end()
    return is_lost

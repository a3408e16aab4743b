"""The front ends of the table of cases.

Each takes a settings file and the server's address. It gives an address to call, and a function
from a call's method, url, headers and body to a future of its status, text and last_word, or of
its error. A front end in another process reads each call as a line of JSON with an id, and prints
`[id, result]`.
"""

import asyncio
import contextlib
import functools
import itertools
import json
import os
import ssl
import subprocess
import threading
from concurrent.futures import Future, ThreadPoolExecutor

import httpx
import httpx2
import quotapace
import requests
from servers import program

# Making one for each client would take most of the time.
TLS = ssl.create_default_context()
BROKEN = (httpx.TransportError, httpx2.TransportError, requests.ConnectionError)


def result_of(send):
    try:
        response = send()
    except quotapace.Rejected:
        return {"error": "rejected"}
    except BROKEN:
        return {"error": "broken"}
    if kind := response.headers.get("quotapace-error"):
        return {"error": kind if kind == "rejected" else "broken"}
    last_word = "x-should-retry" in response.headers
    return {"status": response.status_code, "text": response.text, "last_word": last_word}


@contextlib.contextmanager
def in_threads(url, request, body_is="content"):
    def send(method, url, headers, body):
        return request(method, url, headers=headers, **{body_is: body and body.encode()})

    pool = ThreadPoolExecutor()
    yield url, lambda **call: pool.submit(result_of, functools.partial(send, **call))
    pool.shutdown(wait=False)


@contextlib.contextmanager
def blocking(library, settings, url):
    below = library.HTTPTransport(verify=TLS)
    transport = quotapace.Transport(quotapace.Limiter.from_file(settings), below)
    with (
        library.Client(transport=transport, timeout=None) as client,
        in_threads(url, client.request) as caller,
    ):
        yield caller


@functools.cache
def event_loop():
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


@contextlib.contextmanager
def on_asyncio(library, settings, url):
    below = library.AsyncHTTPTransport(verify=TLS)
    transport = quotapace.AsyncTransport(quotapace.Limiter.from_file(settings), below)
    client, loop = library.AsyncClient(transport=transport, timeout=None), event_loop()

    def request(*arguments, **named):
        return asyncio.run_coroutine_threadsafe(client.request(*arguments, **named), loop).result()

    with in_threads(url, request) as caller:
        yield caller


@contextlib.contextmanager
def with_requests(stream, settings, url):
    with requests.Session() as session:
        session.stream = stream
        session.mount("http://", quotapace.RequestsAdapter(quotapace.Limiter.from_file(settings)))
        with in_threads(url, session.request, "data") as caller:
            yield caller


@contextlib.contextmanager
def proxy(settings, url):
    with (
        program("proxy", url, "--settings", settings) as address,
        httpx.Client(verify=TLS, timeout=None) as client,
        in_threads(address, client.request) as caller,
    ):
        yield caller


@contextlib.contextmanager
def in_a_process(command, settings, url):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    futures, ids = {}, itertools.count()

    def read():
        for id, result in map(json.loads, process.stdout):
            futures[id].set_result(result)

    def start(**call):
        futures[id := next(ids)] = Future()
        print(json.dumps({"id": id, **call}), file=process.stdin, flush=True)
        return futures[id]

    with subprocess.Popen([*command, settings], **pipes) as process:
        reader = threading.Thread(target=read)
        reader.start()
        try:
            yield url, start
        finally:
            process.kill()
            reader.join()


FRONT_ENDS = {
    "Rust": functools.partial(in_a_process, [os.environ["CALLER"]]),
    "the proxy": proxy,
    "httpx": functools.partial(blocking, httpx),
    "httpx on asyncio": functools.partial(on_asyncio, httpx),
    "httpx2": functools.partial(blocking, httpx2),
    "httpx2 on asyncio": functools.partial(on_asyncio, httpx2),
    "requests": functools.partial(with_requests, False),
    "requests, streaming": functools.partial(with_requests, True),
    "JavaScript": functools.partial(in_a_process, ["node", "caller.js"]),
}

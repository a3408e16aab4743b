"""What the Python and JavaScript wrappers add to a loopback request, with default options.

The server is nginx, which answers as fast as any. Blocks of calls through a plain and a paced
client take turns, and the figure is the median of their ratios. They are short, so that few meet
other work on the machine. "noise" is a second plain client.
"""

import asyncio
import contextlib
import itertools
import json
import socket
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import httpx
import httpx2
import quotapace
import requests

ROUNDS, BLOCK = 900, 2
CHAT = json.dumps({"model": "m", "messages": [{"role": "user", "content": "word " * 200}]})
# Each is a name, a method, a path and a body.
SHAPES = [
    ("GET", "GET", "/items", None),
    ("chat", "POST", "/v1/chat/completions", CHAT),
    ("chunked", "GET", "/chunked", None),
]
NGINX = """
daemon off; master_process off; pid pid; error_log stderr; events {}
http {
  access_log off; keepalive_requests 10000000; default_type application/json;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  server {
    listen 127.0.0.1:PORT;
    location /items { return 200 '{"items":[]}'; }
    location /chunked { ssi on; ssi_types *; return 200 '{"items":[]}'; }
    location /v1 {
      add_header x-ratelimit-limit-requests 1000000000;
      add_header x-ratelimit-remaining-requests 999999999;
      add_header x-ratelimit-reset-requests 1ms;
      add_header x-ratelimit-limit-tokens 100000000000;
      add_header x-ratelimit-remaining-tokens 99999999734;
      add_header x-ratelimit-reset-tokens 1ms;
      return 200 '{"choices":[]}';
    }
  }
}
"""


@contextlib.contextmanager
def nginx():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "conf").write_text(NGINX.replace("PORT", str(port)))
        with subprocess.Popen(["nginx", "-p", folder, "-c", "conf"]) as server:
            time.sleep(0.5)
            try:
                yield f"http://127.0.0.1:{port}"
            finally:
                server.kill()


def blocking(library, limiter, method, url, body):
    client = library.Client(transport=limiter and quotapace.Transport(limiter))
    return lambda: [
        client.request(method, url, content=body).raise_for_status() for _ in range(BLOCK)
    ]


def on_asyncio(library, limiter, method, url, body):
    client = library.AsyncClient(transport=limiter and quotapace.AsyncTransport(limiter))

    async def block():
        for _ in range(BLOCK):
            (await client.request(method, url, content=body)).raise_for_status()

    return lambda: LOOP.run_until_complete(block())


def in_a_session(library, limiter, method, url, body):
    session = library.Session()
    # Or most of each call would go on reading the environment.
    session.trust_env = False
    if limiter:
        session.mount("http://", quotapace.RequestsAdapter(limiter))
    return lambda: [
        session.request(method, url, data=body).raise_for_status() for _ in range(BLOCK)
    ]


def compare(name, blocks):
    times = [[] for _ in blocks]
    # Each follows each other as often, since a call leaves garbage and cold caches to the next.
    orders = itertools.cycle(itertools.permutations(range(len(blocks))))
    for index in itertools.chain(*itertools.islice(orders, ROUNDS)):
        began = time.perf_counter()
        blocks[index]()
        times[index].append((time.perf_counter() - began) / BLOCK * 1e6)
    plain, *others = times
    paced, noise = (statistics.median(b / a - 1 for a, b in zip(plain, it)) for it in others)
    print(
        f"{name:28}{statistics.median(plain):6.0f} µs {paced:+7.1%}   noise {noise:+.1%}",
        flush=True,
    )


LOOP = asyncio.new_event_loop()
with nginx() as url:
    for client, make, library in [
        ("httpx", blocking, httpx),
        ("httpx2", blocking, httpx2),
        ("httpx on asyncio", on_asyncio, httpx),
        ("httpx2 on asyncio", on_asyncio, httpx2),
        ("requests", in_a_session, requests),
    ]:
        for shape, method, path, body in SHAPES:
            limiters = None, quotapace.Limiter("api"), None
            compare(
                f"{client}, {shape}",
                [make(library, it, method, url + path, body) for it in limiters],
            )
    subprocess.run(["node", "bench.js", url, json.dumps(SHAPES)], check=True)

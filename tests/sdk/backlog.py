"""The Python client of the benchmark `real_servers`, which names a URL and a number of workers.

It says when it is ready, begins to call at a line of input, and prints the lost calls at the next.
"""

import asyncio
import sys

import httpx
import quotapace

URL, WORKERS = sys.argv[1], int(sys.argv[2])
lost = 0


async def work(client):
    global lost
    while True:
        try:
            (await client.get(URL)).raise_for_status()
        except (httpx.HTTPError, quotapace.Rejected):
            lost += 1


async def main():
    client = httpx.AsyncClient(transport=quotapace.AsyncTransport(quotapace.Limiter("api")))
    print("ready", flush=True)
    input()
    workers = asyncio.gather(*(work(client) for _ in range(WORKERS)))
    await asyncio.to_thread(input)
    print(lost, flush=True)
    await workers


asyncio.run(main())

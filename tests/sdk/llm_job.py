"""The Python clients of the benchmark `llm_job`, which names a set-up and writes the job to stdin.

A set-up gives the function that makes one call. The output is the job's seconds and lost calls.
"""

import asyncio
import json
import sys
import time

import aiolimiter
import httpx2
import openai
import quotapace
import tenacity

JOB = json.load(sys.stdin)
# A fixed rate meets a throttle now and then, and a careful user does not lose a call to that.
CAREFUL_RETRIES = 10


def sdk(**options):
    create = openai.AsyncOpenAI(
        base_url=JOB["url"], api_key="none", **options
    ).chat.completions.create

    async def call(chat, _tokens):
        await create(**chat)

    return call


def paced():
    transport = quotapace.AsyncTransport(quotapace.Limiter("openai"))
    return sdk(http_client=httpx2.AsyncClient(transport=transport))


def backing_off():
    """As in OpenAI's guide to rate limits."""
    wait = tenacity.wait_random_exponential(min=1, max=60)
    return tenacity.retry(wait=wait, stop=tenacity.stop_after_attempt(6))(sdk())


def told(burst_seconds):
    send = sdk(max_retries=CAREFUL_RETRIES)
    for_requests, for_tokens = (
        aiolimiter.AsyncLimiter(JOB[quota] * burst_seconds / 60, burst_seconds)
        for quota in ("requests", "tokens")
    )
    # Its queue puts small amounts first, which would leave the largest calls to hold every worker.
    in_turn = asyncio.Lock()

    async def call(chat, tokens):
        async with in_turn:
            await for_tokens.acquire(tokens)
            await for_requests.acquire()
        await send(chat, tokens)

    return call


SET_UPS = {
    "paced": paced,
    "proxied": lambda: sdk(timeout=None),
    "alone": sdk,
    "backing_off": backing_off,
    "aiolimiter_bucket": lambda: told(burst_seconds=60),
    "aiolimiter_even": lambda: told(burst_seconds=1),
}


async def work(call, chats):
    lost = 0
    for chat, tokens in chats:
        try:
            await call(chat, tokens)
        except (openai.APIError, tenacity.RetryError):
            lost += 1
    return lost


async def main():
    call, chats = SET_UPS[sys.argv[1]](), iter(JOB["chats"])
    began = time.monotonic()
    lost = await asyncio.gather(*(work(call, chats) for _ in range(JOB["workers"])))
    print(json.dumps([time.monotonic() - began, sum(lost)]))


asyncio.run(main())

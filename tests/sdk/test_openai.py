"""The official Python SDK with its default settings, through the package and through the proxy."""

import asyncio
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

import httpx2
import openai
import quotapace
from servers import Scripted, model_api, program
from test_chat import ANSWER, CHAT
from test_limiter import until

# The SDK's own two retries would lose calls here: only ten pass in each second.
TIGHT = ["--api-limits=10 requests/s fixed", "--latency=0.02", "--refusal-latency=0"]
CALLS = 35


def paced(url, limiter, **choices):
    http_client = httpx2.Client(transport=quotapace.Transport(limiter, **choices))
    return openai.OpenAI(base_url=f"{url}/v1", api_key="none", http_client=http_client)


class OpenAi(unittest.TestCase):
    def assert_none_lost_or_retried(self, responses):
        answers = [(raw.parse().choices[0].message.content, raw.retries_taken) for raw in responses]
        self.assertEqual(answers, [(ANSWER, 0)] * CALLS)

    def run_in_threads(self, client):
        with client, ThreadPoolExecutor(CALLS) as pool:
            create = client.chat.completions.with_raw_response.create
            self.assert_none_lost_or_retried(pool.map(lambda _: create(**CHAT), range(CALLS)))
            chunks = client.chat.completions.create(**CHAT, stream=True)
            self.assertEqual("".join(it.choices[0].delta.content or "" for it in chunks), ANSWER)

    def test_threads_lose_no_call(self):
        limiter = quotapace.Limiter("api")
        self.run_in_threads(paced(self.enterContext(model_api(*TIGHT)), limiter))
        self.assertEqual(limiter.status().in_flight, 0)
        self.assertIn("stated", [limit.source for limit in limiter.status().limits])

    def test_the_proxy_loses_no_call(self):
        url = self.enterContext(program("proxy", self.enterContext(model_api(*TIGHT))))
        self.run_in_threads(openai.OpenAI(base_url=f"{url}/v1", api_key="none"))

    def test_through_the_proxy_a_call_waits_for_longer_than_the_timeout(self):
        server = self.enterContext(Scripted())
        url = self.enterContext(program("proxy", server.url, "--limit=1 requests/8s"))
        with openai.OpenAI(base_url=url, api_key="none", timeout=6, max_retries=0) as client:
            for _ in range(2):
                client.chat.completions.with_raw_response.create(**CHAT)
        self.assertEqual(len(server.seen), 2)

    def test_tasks_lose_no_call(self):
        url, limiter = self.enterContext(model_api(*TIGHT)), quotapace.Limiter("api")
        http_client = httpx2.AsyncClient(transport=quotapace.AsyncTransport(limiter))
        named = {"api_key": "none", "http_client": http_client}

        async def main():
            async with openai.AsyncOpenAI(base_url=f"{url}/v1", **named) as client:
                chats = client.chat.completions
                calls = (chats.with_raw_response.create(**CHAT) for _ in range(CALLS))
                self.assert_none_lost_or_retried(await asyncio.gather(*calls))
                async with await chats.create(**CHAT, stream=True) as stream:
                    await anext(stream)
                self.assertEqual(limiter.status().in_flight, 0)

        asyncio.run(main())

    def test_a_task_waits_for_longer_than_the_timeout_unless_it_is_cancelled(self):
        server = self.enterContext(Scripted())
        limiter = quotapace.Limiter("api", limits="1 in flight")
        http_client = httpx2.AsyncClient(transport=quotapace.AsyncTransport(limiter))
        client = openai.AsyncOpenAI(base_url=server.url, api_key="none", http_client=http_client)

        async def main():
            create = client.chat.completions.with_raw_response.create
            async with client:
                async with limiter.acquire():
                    cancelled, kept = (asyncio.create_task(create(**CHAT)) for _ in range(2))
                    await asyncio.to_thread(until, lambda: limiter.status().queued == 2)
                    asyncio.get_running_loop().time = lambda: time.monotonic() + 7200
                    cancelled.cancel()
                    await asyncio.wait([cancelled])
                return (await kept).retries_taken

        self.assertEqual((asyncio.run(main()), len(server.seen)), (0, 1))

    def test_its_retries_do_not_multiply_ours(self):
        server = self.enterContext(
            Scripted([{"status": 429, "headers": {"Retry-After": "0.05"}}] * 9)
        )
        with paced(server.url, quotapace.Limiter("api"), max_attempts=2) as client:
            self.assertRaises(openai.RateLimitError, client.chat.completions.create, **CHAT)
        self.assertEqual(len(server.seen), 2)

    def test_a_rejection_reaches_the_caller_as_it_is(self):
        server = self.enterContext(Scripted())
        with paced(server.url, quotapace.Limiter("api", limits="5 units/min")) as client:
            self.assertRaises(quotapace.Rejected, client.chat.completions.create, **CHAT)

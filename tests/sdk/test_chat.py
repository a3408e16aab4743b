"""The official Python SDK against `quotapace api`."""

import unittest

import openai
from servers import model_api

CHAT = {"model": "any", "messages": [{"role": "user", "content": "Twelve chars"}]}
ANSWER = "This answer comes from a model of an API."


class Chat(unittest.TestCase):
    def client(self, flags="", max_retries=0):
        url = self.enterContext(model_api(*flags.split()))
        self.assertRegex(url, r"^http://127\.0\.0\.1:\d+$")
        client = openai.OpenAI(base_url=f"{url}/v1", api_key="none", max_retries=max_retries)
        return self.enterContext(client).chat.completions

    def test_a_call_pays_for_its_prompt_and_its_longest_answer(self):
        raw = self.client("--quota=1000").with_raw_response.create(**CHAT, max_tokens=97)
        completion = raw.parse()
        type(completion).model_validate(raw.http_response.json())
        self.assertEqual(raw.headers["x-ratelimit-remaining-tokens"], "900")
        self.assertEqual(completion.choices[0].message.content, ANSWER)
        self.assertEqual((completion.usage.prompt_tokens, completion.usage.total_tokens), (3, 13))

    def test_a_stream_ends_with_its_usage(self):
        options = {"max_completion_tokens": 2, "stream_options": {"include_usage": True}}
        *chunks, last = self.client().create(**CHAT, **options, stream=True)
        choices = [chunk.choices[0] for chunk in chunks]
        self.assertEqual("".join(choice.delta.content or "" for choice in choices), "This answer")
        self.assertEqual((choices[-1].finish_reason, last.usage.total_tokens), ("length", 5))

    def test_a_refusal_is_a_rate_limit_error(self):
        chats = self.client("--quota=20")
        chats.create(**CHAT)
        for stream in (False, True):
            with self.assertRaises(openai.RateLimitError) as caught:
                chats.create(**CHAT, stream=stream)
            error = caught.exception
            self.assertEqual((error.code, error.type), ("rate_limit_exceeded", "tokens"))

    def test_the_sdk_waits_as_long_as_it_is_told(self):
        # Its own backoff of half a second would be refused again.
        chats = self.client("--events=0:quota:0:2 --retry-after=2", max_retries=1)
        self.assertEqual(chats.with_raw_response.create(**CHAT).retries_taken, 1)

// The official JavaScript SDK against `quotapace api`.
import assert from "node:assert/strict";
import test from "node:test";
import OpenAI from "openai";
import { ANSWER, CHAT, modelApi } from "./servers.js";

async function client(t, flags, options = {}) {
  const url = await modelApi(t, "--headers=openai", ...flags);
  return new OpenAI({ baseURL: `${url}/v1`, apiKey: "none", maxRetries: 0, ...options }).chat
    .completions;
}

test("a call pays for its prompt and its longest answer", async (t) => {
  const chats = await client(t, ["--quota=1000"]);
  const { data, response } = await chats.create({ ...CHAT, max_tokens: 97 }).withResponse();
  assert.equal(response.headers.get("x-ratelimit-remaining-tokens"), "900");
  assert.equal(data.choices[0].message.content, ANSWER);
  assert.deepEqual(data.usage, { prompt_tokens: 3, completion_tokens: 10, total_tokens: 13 });
});

test("a stream adds up to a whole completion", async (t) => {
  const chats = await client(t, []);
  const stream = chats.stream({ ...CHAT, stream_options: { include_usage: true } });
  const { choices, usage } = await stream.finalChatCompletion();
  assert.deepEqual([choices[0].message.content, choices[0].finish_reason], [ANSWER, "stop"]);
  assert.equal(usage.total_tokens, 13);
});

test("a refusal is a RateLimitError", async (t) => {
  const chats = await client(t, ["--api-limits=1 requests/min"]);
  await chats.create(CHAT);
  for (const stream of [false, true]) {
    const error = await chats.create({ ...CHAT, stream }).catch((error) => error);
    assert.ok(error instanceof OpenAI.RateLimitError);
    assert.deepEqual([error.code, error.type], ["rate_limit_exceeded", "requests"]);
  }
});

test("the SDK waits as long as it is told", async (t) => {
  const statuses = [];
  const watched = async (...request) => {
    const response = await fetch(...request);
    statuses.push(response.status);
    return response;
  };
  // Its own backoff of half a second would be refused again.
  const flags = ["--events=0:quota:0:2", "--retry-after=2"];
  await (await client(t, flags, { maxRetries: 1, fetch: watched })).create(CHAT);
  assert.deepEqual(statuses, [429, 200]);
});

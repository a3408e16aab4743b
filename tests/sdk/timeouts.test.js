// The official SDKs before a queue that outlasts their timers. The clock is a mock, and so is the API.
import assert from "node:assert/strict";
import test from "node:test";
import { setImmediate as settle } from "node:timers/promises";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { Limiter } from "quotapace";
import { load } from "./waiting.js";

const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];
const ask = (content) => ({ model: "m", max_tokens: 9, messages: [{ role: "user", content }] });
const event = (data) => `event: ${data.type}\ndata: ${JSON.stringify(data)}\n\n`;

/** What each SDK needs of an answer that repeats the prompt. */
function echo(url, { stream, messages: [{ content }] }) {
  const [message, usage] = [{ role: "assistant", content }, { output_tokens: 1 }];
  const start = { type: "message_start", message: { id: content, content: [], usage } };
  const choices = [{ index: 0, message, delta: message, finish_reason: "stop" }];
  if (!stream) return Response.json({ id: content, choices });
  if (!url.includes("messages")) return new Response(event({ id: content, choices }));
  return new Response(event(start) + event({ type: "message_stop" }));
}

/** Each way to make a call, from the client's options, the prompt and the call's own options. */
const WAYS = {
  "OpenAI's create": (client, ...call) => new OpenAI(client).chat.completions.create(...call),
  "OpenAI's stream": (client, ...call) =>
    new OpenAI(client).chat.completions.stream(...call).finalChatCompletion(),
  "Anthropic's create": (client, ...call) => new Anthropic(client).messages.create(...call),
  "Anthropic's stream": (client, ...call) =>
    new Anthropic(client).messages.stream(...call).finalMessage(),
};
const create = WAYS["OpenAI's create"];

/** A limiter before an API that takes `latency` for each answer, unless `refusal` gives one. */
function world(t, limits, { latency = 4 * MINUTE, refusal = () => {} } = {}) {
  t.mock.timers.enable({ apis: ["setTimeout", "Date"] });
  // A mock would keep a record of each call.
  performance.now = () => Date.now();
  t.after(() => delete performance.now);
  const served = [];
  const api = (url, { body, signal }) =>
    refusal() ??
    new Promise((resolve, reject) => {
      served.push(JSON.parse(body).messages[0].content);
      signal.addEventListener("abort", () => reject(signal.reason));
      setTimeout(() => resolve(echo(url, JSON.parse(body))), latency);
    });
  const limiter = new Limiter("api", { limits, fetch: api, logger: {} });
  const client = { apiKey: "none", baseURL: "http://api.invalid", fetch: limiter.fetch };

  /** Lets time pass until the calls are over, and gives each one's answer or error. */
  async function finish(calls) {
    let results;
    const ends = calls.map((call) => call.then(({ id }) => id).catch((error) => error));
    Promise.all(ends).then((all) => (results = all));
    for (await settle(); !results; await settle()) {
      assert.ok(Date.now() < 9 * HOUR, "they never ended");
      t.mock.timers.tick(SECOND);
    }
    return results;
  }
  return { limiter, client, served, finish };
}

const prompts = (count) => Array.from({ length: count }, (_, n) => `prompt ${n}`);

for (const [way, make] of Object.entries(WAYS)) {
  test(`${way} loses and doubles nothing in a queue of two hours, and keeps its order`, async (t) => {
    const { limiter, client, served, finish } = world(t, "1 in flight");
    const results = await finish(prompts(30).map((prompt) => make(client, ask(prompt))));
    assert.deepEqual([results, served, load(limiter)], [prompts(30), prompts(30), [0, 0]]);
    assert.ok(Date.now() < 2 * HOUR + 2 * MINUTE, "it left the quota unused");
  });

  test(`${way} is aborted by its user at any time`, async (t) => {
    const { limiter, client, served, finish } = world(t, "1 in flight");
    // The last four are aborted in flight, long after their timers, as those fire, and before that.
    const minutes = [...Array(5).fill(99), 22, 15, 10, 1];
    const ended = [];
    const calls = prompts(9).map((prompt, n) => {
      const stop = new AbortController();
      setTimeout(() => stop.abort(), minutes[n] * MINUTE);
      const call = make(client, ask(prompt), { signal: stop.signal });
      return call.finally(() => (ended[n] = Math.floor(Date.now() / MINUTE)));
    });
    const errors = (await finish(calls)).slice(5).map((error) => error.constructor.name);
    assert.deepEqual(errors, Array(4).fill("APIUserAbortError"));
    assert.deepEqual(
      [ended.slice(5), served, load(limiter)],
      [minutes.slice(5), prompts(6), [0, 0]],
    );
  });
}

test("a call that has waited still has the SDK's timeout for an API that hangs", async (t) => {
  const { limiter, client, served, finish } = world(t, "1 in flight", { latency: 8 * HOUR });
  const permit = await limiter.acquire();
  setTimeout(() => permit.release(), HOUR);
  const [error] = await finish([create({ ...client, maxRetries: 1 }, ask("hangs"))]);
  assert.ok(error instanceof OpenAI.APIConnectionTimeoutError);
  assert.deepEqual([served, Math.floor(Date.now() / MINUTE)], [["hangs"], 70]);
});

test("a timeout that the SDK does not state is found out", async (t) => {
  const { client, served, finish } = world(t, "1 requests/min", { latency: SECOND });
  const hurried = { ...client, timeout: 20 * SECOND };
  const results = await finish(prompts(9).map((prompt) => create(hurried, ask(prompt))));
  assert.deepEqual([results, served.toSorted()], [prompts(9), prompts(9)]);
});

test("no call is lost while the API pauses for hours", async (t) => {
  const wait = () => ({ "retry-after": (3 * HOUR - Date.now()) / SECOND });
  const refusal = () =>
    Date.now() < 3 * HOUR ? new Response("", { status: 429, headers: wait() }) : undefined;
  const { client, served, finish } = world(t, "1 in flight", { latency: SECOND, refusal });
  const results = await finish(prompts(20).map((prompt) => create(client, ask(prompt))));
  assert.deepEqual([results, served.toSorted()], [prompts(20), prompts(20).toSorted()]);
});

test("with no retries, a call fails unsent and says why, unless it has a long timeout", async (t) => {
  const { limiter, client, served, finish } = world(t, "1 requests/h");
  const calls = [{}, {}, { timeout: 9 * HOUR }].map((own, n) =>
    create({ ...client, maxRetries: 0 }, ask(`prompt ${n}`), own),
  );
  const [first, error, last] = await finish(calls);
  assert.match(error.message, /^429 quotapace: .* has not served it; give the call more retries/);
  assert.deepEqual(
    [served, load(limiter)],
    [
      [first, last],
      [0, 0],
    ],
  );
});

// The official SDKs with their default settings, through the package and through the proxy.
import assert from "node:assert/strict";
import { createReadStream } from "node:fs";
import { describe, test } from "node:test";
import { Octokit } from "octokit";
import OpenAI from "openai";
import { Limiter } from "quotapace";
import { ANSWER, CHAT, modelApi, program, scripted, throttle } from "./servers.js";
import { load, until } from "./waiting.js";

// The SDK's own two retries would lose calls here: only ten pass in each second.
const QUICK = ["--latency=0.02", "--refusal-latency=0"];
const TIGHT = ["--api-limits=10 requests/s fixed", "--headers=openai", ...QUICK];
const CALLS = 35;

const chatsAt = (url, options) =>
  new OpenAI({ baseURL: `${url}/v1`, apiKey: "none", ...options }).chat.completions;

/** Makes the calls by `send`, of which the SDK must need no more than one for each. */
async function losesNoCall(url, send) {
  let sent = 0;
  const chats = chatsAt(url, { fetch: (...request) => (sent++, send(...request)) });
  const completions = await Promise.all(Array.from({ length: CALLS }, () => chats.create(CHAT)));
  completions.push(await chats.stream(CHAT).finalChatCompletion());
  const answers = completions.map(({ choices }) => choices[0].message.content);
  assert.deepEqual([answers, sent], [Array(CALLS + 1).fill(ANSWER), CALLS + 1]);
}

describe("the SDKs", { concurrency: true }, () => {
  test("OpenAI's loses no call through the package", async (t) => {
    const limiter = new Limiter("api");
    await losesNoCall(await modelApi(t, ...TIGHT), limiter.fetch);
    assert.deepEqual(load(limiter), [0, 0]);
  });

  test("OpenAI's loses no call through the proxy", async (t) => {
    await losesNoCall(await program(t, "proxy", await modelApi(t, ...TIGHT)), fetch);
  });

  test("OpenAI's retries do not multiply ours", async (t) => {
    const { url, seen } = await scripted(t, ...Array(9).fill(throttle));
    const { fetch } = new Limiter("api", { maxAttempts: 2 });
    await assert.rejects(chatsAt(url, { fetch }).create(CHAT), OpenAI.RateLimitError);
    assert.equal(seen.length, 2);
  });

  test("through the proxy, a call whose turn comes late is sent once, by the SDK's retry", async (t) => {
    const held = [];
    const { url, seen } = await scripted(t, (response) => held.push(response));
    const proxy = await program(t, "proxy", url, "--limit=1 in flight");
    const first = chatsAt(proxy).create(CHAT).asResponse();
    await until(() => held.length > 0);
    const endsFirst = (...request) => fetch(...request).finally(() => held.pop()?.end());
    await chatsAt(proxy, { fetch: endsFirst }).create(CHAT, { timeout: 20_000 }).asResponse();
    await first;
    assert.deepEqual(
      seen.map(({ headers }) => headers["x-stainless-retry-count"]),
      ["0", "1"],
    );
  });

  test("a throttled upload, which OpenAI's never retries, is sent again", async (t) => {
    const { url, seen } = await scripted(t, throttle);
    const { audio } = new OpenAI({ baseURL: url, apiKey: "none", fetch: new Limiter("api").fetch });
    const file = createReadStream(new URL(import.meta.url));
    assert.equal(await audio.transcriptions.create({ model: "any", file }), "fine");
    assert.ok(seen[0].body.includes("this very line") && seen[1].body === seen[0].body);
  });

  for (const through of ["package", "proxy"]) {
    test(`Octokit loses no call through the ${through}`, async (t) => {
      const api = await modelApi(
        t,
        "--quota=300",
        "--window=2",
        "--api=fixed",
        "--headers=github",
        ...QUICK,
      );
      const [baseUrl, send] =
        through === "proxy"
          ? [await program(t, "proxy", api), fetch]
          : [api, new Limiter("api").fetch];
      let sent = 0;
      const request = { fetch: (...request) => (sent++, send(...request)) };
      const { repos } = new Octokit({ baseUrl, request }).rest;
      const calls = Array.from({ length: 25 }, () => repos.get({ owner: "a", repo: "b" }));
      const statuses = (await Promise.all(calls)).map((response) => response.status);
      assert.deepEqual([statuses, sent], [Array(25).fill(200), 25]);
    });
  }
});

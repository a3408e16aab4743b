// What is particular to `fetch`. The table of cases has the rest.
import assert from "node:assert/strict";
import { once } from "node:events";
import { Readable } from "node:stream";
import test from "node:test";
import { Limiter } from "quotapace";
import { scripted, throttle } from "./servers.js";
import { load, until } from "./waiting.js";

const capped = (choices) => new Limiter("api", { limits: "1 in flight", ...choices });
const stalled = (response) => response.write("so far");
const bodies = (seen) => seen.map((request) => request.body);

test("a request is sent as it was when fetch was called", async (t) => {
  const [{ url, seen }, { fetch }] = [await scripted(t), capped()];
  const [target, init] = [new URL(url), { method: "PUT", headers: {}, body: new Uint8Array(1) }];
  const calls = [..."123"].map((page) => {
    [target.search, init.headers.page, init.body[0]] = [page, page, page.charCodeAt(0)];
    return fetch(target, init);
  });
  await Promise.all(calls);
  const sent = seen.map(({ url, headers, body }) => url + headers.page + body);
  assert.deepEqual(sent, ["/?111", "/?222", "/?333"]);
});

test("a Request, a form and a blob are sent again", async (t) => {
  const form = new FormData();
  form.set("file", new Blob(["twice"]));
  const headers = { "quotapace-priority": "interactive", kept: "yes" };
  for (const body of ["twice", form, new Blob(["twice"]), new URLSearchParams("twice")]) {
    const { url, seen } = await scripted(t, throttle, undefined, throttle);
    const [init, { fetch }] = [{ method: "POST", headers, body }, capped({ controller: "aimd" })];
    assert.equal(await (await fetch(new Request(url, init))).text(), "fine");
    assert.equal(await (await fetch(url, init)).text(), "fine");
    assert.equal(seen.length, 4);
    for (const { method, headers, body: sent } of seen) {
      assert.deepEqual(
        [method, headers.kept, headers["quotapace-priority"]],
        ["POST", "yes", undefined],
      );
      assert.ok(
        sent.includes("twice") &&
          sent.includes(headers["content-type"]?.split("boundary=")[1] ?? ""),
      );
    }
  }
});

test("a body that is a stream is sent again", async (t) => {
  const init = (body) => ({ method: "POST", body, duplex: "half" });
  const pieces = ["tw", "ice"];
  for (const input of [
    (url) => [url, init(new Blob(pieces).stream())],
    (url) => [url, init(Readable.from(pieces))],
    (url) => [new Request(url, init(new Blob(pieces).stream()))],
    (url) => [url, new Request(url, init("twice"))],
  ]) {
    const { url, seen } = await scripted(t, throttle);
    assert.equal(await (await capped().fetch(...input(url))).text(), "fine");
    assert.deepEqual(bodies(seen), ["twice", "twice"]);
  }
});

test("a stream that is too long to keep is sent whole, and once", async () => {
  const [mebibyte, sizes] = [new Uint8Array(1 << 20), []];
  const refuse = async (_, { body }) => {
    let size = 0;
    for await (const piece of body) size += piece.length / mebibyte.length;
    sizes.push(size);
    return new Response("later", { status: 429, headers: { "retry-after": 0.05 } });
  };
  const limiter = capped({ fetch: refuse, maxAttempts: 2 });
  for (const size of [129, 100, 100]) {
    const body = Readable.from(Array(size).fill(mebibyte));
    const response = await limiter.fetch("http://api.invalid", { method: "POST", body });
    assert.deepEqual([await response.text(), load(limiter)], ["later", [0, 0]]);
  }
  assert.deepEqual(sizes, [129, 100, 100, 100, 100]);
});

test("a stream passes at once, and a cancel reaches the server and frees the place", async (t) => {
  let closed;
  const reply = (response) => ((closed = once(response, "close")), stalled(response));
  const [{ url }, limiter] = [await scripted(t, reply), capped()];
  const reader = (await limiter.fetch(url)).body.getReader();
  assert.equal(Buffer.from((await reader.read()).value).toString(), "so far");
  assert.deepEqual(load(limiter), [0, 1]);
  await reader.cancel();
  assert.deepEqual(load(limiter), [0, 0]);
  await closed;
});

test("an unread body frees its place when it ends, or if it is long when it is collected", async (t) => {
  const short = (response) => (response.write("short"), response.end());
  const long = (response) => response.end(Buffer.alloc(1e7));
  const [{ url }, limiter] = [await scripted(t, undefined, short, long), capped()];
  const unread = [await limiter.fetch(url), await limiter.fetch(url), await limiter.fetch(url)];
  assert.deepEqual(load(limiter), [0, 1]);
  unread.pop();
  await until(() => limiter.status().inFlight === 0, globalThis.gc);
  assert.deepEqual(await Promise.all(unread.map((it) => it.text())), ["fine", "short"]);
});

test("a signal ends a call in the queue, in flight, in its body and between attempts", async (t) => {
  const pause = (response) => response.writeHead(429, { "retry-after": 600 }).end();
  for (const reply of [() => {}, stalled, (it) => stalled(it.writeHead(429)), pause]) {
    const [{ url, seen }, limiter, stop] = [
      await scripted(t, reply),
      capped(),
      new AbortController(),
    ];
    const inputs = [[url, { signal: stop.signal }], [new Request(url, { signal: stop.signal })]];
    const calls = inputs.map(async (input) => (await limiter.fetch(...input)).text());
    await until(() => seen.length === 1);
    setTimeout(() => stop.abort(), 100);
    await Promise.all(calls.map((call) => assert.rejects(call, { name: "AbortError" })));
    assert.deepEqual([load(limiter), seen.length], [[0, 0], 1]);
  }
});

test("a refusal whose body stalls is still sent again", async (t) => {
  const { url } = await scripted(t, (response) => stalled(response.writeHead(429)));
  assert.equal(await (await capped().fetch(url)).text(), "fine");
});

test("a response keeps all that the platform's has, in its clones too", async (t) => {
  const moved = (response) => response.writeHead(302, { location: "/there" }).end();
  const odd = (response) =>
    response.writeHead(999, "Odd", { "set-cookie": ["a=1", "b=2"] }).end("x");
  const { url } = await scripted(t, moved, odd);
  const response = (await capped().fetch(url)).clone();
  const { status, statusText, ok, redirected, headers } = response;
  assert.deepEqual([status, statusText, ok, redirected], [999, "Odd", false, true]);
  assert.deepEqual([response.url, headers.getSetCookie()], [`${url}/there`, ["a=1", "b=2"]]);
  assert.ok(response instanceof Response && (await response.text()) === "x");
});

test("a POST whose redirect is throttled is not sent again", async (t) => {
  for (const location of ["/made", "/?made", "/"]) {
    const made = (response) => response.writeHead(303, { location }).end();
    const { url } = await scripted(t, made, throttle);
    assert.equal((await capped().fetch(url, { method: "POST" })).status, 429);
  }
});

test("a POST that is throttled at the server to which it has moved is sent again", async (t) => {
  const { url: location } = await scripted(t, throttle);
  const moved = (response) => response.writeHead(307, { location }).end();
  const { url } = await scripted(t, moved);
  assert.equal((await capped().fetch(url, { method: "POST" })).status, 200);
});

test("the choices name a provider, a cost and the attempts", async (t) => {
  const limited = (response) => response.writeHead(403).end('{"message":"secondary rate limit"}');
  const cost = (url, init) => url.pathname.length + init.body.length;
  const limiter = capped({ limits: "99 units/min", provider: "github", maxAttempts: 1, cost });
  await limiter.fetch(`${(await scripted(t, limited)).url}/abc`, { method: "PUT", body: "de" });
  const { limits, pausedFor } = limiter.status();
  assert.deepEqual([limits[0].used, pausedFor > 30], [6, true]);
});

test("a prompt in any script is counted by its characters", async (t) => {
  const limiter = capped({ limits: "9999 units/min" });
  const body = JSON.stringify({ model: "m", input: "字字é😀".repeat(1000) });
  await limiter.fetch(`${(await scripted(t)).url}/embeddings`, { method: "POST", body });
  assert.equal(limiter.status().limits[0].used, 1000);
});

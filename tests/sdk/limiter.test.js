// The JavaScript `Limiter` by itself: options, permits, signals, timers and memory.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { getEventListeners } from "node:events";
import test from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Limiter, Rejected } from "quotapace";
import { load, until } from "./waiting.js";

const amounts = (limiter) => limiter.status().limits.map((limit) => limit.amount);

test("options are those of a settings file, and events go to the logger", async () => {
  const log = [];
  const limiter = new Limiter("api", {
    controller: "aimd",
    limits: ["2 in flight"],
    initialUnitsPerMinute: 1000,
    maxUnitsPerMinute: Infinity,
    maxPause: 7,
    maxWait: undefined,
    aimd: { decreaseFactor: 0.5 },
    logger: { info: (line) => log.push(line) },
  });
  (await limiter.acquire()).report("throttled", 60);
  assert.match(log.join("\n"), /^limiter "api": rate cut from 1000 to 500.*\n.*paused for 7.0s$/);
  assert.deepEqual(amounts(limiter), [2, 500]);
  assert.match(limiter.status().text, /2 in flight \(set\)/);
});

test("bad input names its cause", async () => {
  const limiter = new Limiter("api");
  const fails = (attempt, message) => assert.rejects(attempt, { name: "TypeError", message });
  await fails(async () => new Limiter({ limits: "1 in flight" }), /name must be a string/);
  await fails(async () => new Limiter("api", { maxWiat: 1 }), /did you mean MaxWait/);
  await fails(async () => new Limiter("api", { cots: () => 1 }), /no choice cots/);
  await fails(async () => new Limiter("api", { provider: "gitlab" }), /one of standard/);
  await fails(async () => new Limiter("api", { maxAttempts: 0 }), /attempts is 0/);
  await fails(async () => Limiter.fromSettings("{}"), /has no limiter/);
  await fails(async () => Limiter.fromSettings("{}", "a", { maxWait: 1 }), /no choice maxWait/);
  await fails(limiter.acquire(5), /takes an object/);
  await fails(limiter.acquire({ cost: NaN }), /the cost is NaN/);
  await fails(limiter.acquire({ priority: "high" }), /normal or interactive/);
  await fails(async () => (await limiter.acquire()).report("slow"), /accepted, throttled/);
  const nodes = { statusCode: 429, headers: {} };
  await fails(async () => (await limiter.acquire()).reportResponse(nodes), /status must be/);
  await fails(limiter.fetch("nowhere"), /Invalid URL/);
});

test("settings are read in any form, with the environment on top", (t) => {
  const file = { AdaptiveRateLimiting: { Limiters: { Search: { Limits: "3 in flight" } } } };
  const text = `\ufeff// As .NET allows.\n${JSON.stringify(file)}`;
  const variable = "AdaptiveRateLimiting__Limiters__search__InitialUnitsPerMinute";
  process.env[variable] = "90";
  t.after(() => delete process.env[variable]);
  for (const settings of [file, text, Buffer.from(text), Buffer.from(text, "utf16le")]) {
    const limiter = Limiter.fromSettings(settings);
    assert.deepEqual([limiter.name, amounts(limiter)], ["Search", [3, 90]]);
  }
});

test("a permit is settled and reads a response, and resume ends the pause", async () => {
  const limiter = new Limiter("api", { limits: "100 units/min" });
  const permit = await limiter.acquire({ cost: 80 });
  permit.settle(10);
  permit.reportResponse({ status: 429, headers: { "Retry-After": "600" } });
  permit.release();
  assert.deepEqual([limiter.status().limits[0].used, load(limiter)], [10, [0, 0]]);
  const rejected = await limiter.acquire({ maxWait: 2 }).catch((error) => error);
  assert.ok(rejected instanceof Rejected && rejected.retryAfter > 500);
  assert.equal(rejected.reason, "paused");
  const waiting = limiter.acquire();
  limiter.resume();
  (await waiting).release();
});

test("calls that share a signal leave the queue at no cost", async () => {
  const limiter = new Limiter("api", { limits: "1 in flight, 2 requests/h" });
  const [first, stop] = [await limiter.acquire(), new AbortController()];
  const calls = Array.from({ length: 100 }, () => limiter.acquire({ signal: stop.signal }));
  assert.equal(getEventListeners(stop.signal, "abort").length, 1);
  // The next one's turn has come, but it has not heard of that.
  first.report("accepted");
  stop.abort("enough");
  const reasons = (await Promise.allSettled(calls)).map((call) => call.reason);
  assert.deepEqual(reasons, Array(100).fill("enough"));
  assert.deepEqual([load(limiter), getEventListeners(stop.signal, "abort")], [[0, 0], []]);
  (await limiter.acquire({ maxWait: 30 })).release();
});

test("a dropped permit gives its place back", async () => {
  const limiter = new Limiter("api");
  await limiter.acquire().then(() => {});
  await until(() => limiter.status().inFlight === 0, globalThis.gc);
});

test("a waiting call keeps the process alive, and an idle limiter does not", () => {
  const script = `
    import { Limiter } from "quotapace";
    const limiter = new Limiter("api", { limits: "1 requests/200ms" });
    limiter.acquire().then((permit) => permit.release());
    limiter.acquire().then(async (permit) => {
      permit.report("throttled", 3600);
      await limiter.acquire({ signal: AbortSignal.timeout(10) }).catch(() => {});
      console.log(process.getActiveResourcesInfo().includes("Timeout"));
    });`;
  const flags = ["--input-type=module", "--eval", script];
  assert.equal(execFileSync("node", flags, { encoding: "utf8", timeout: 30_000 }), "false\n");
});

test("neither calls nor limiters leave anything in the module's memory", async () => {
  const { initSync } = await import("./node_modules/quotapace/wasm/core.js");
  const init = { method: "POST", body: '{"model":"m","messages":["Hi"]}' };
  const choices = { enabled: false, fetch: async () => new Response('{"usage":{}}') };
  const lasting = new Limiter("api", choices);
  const round = async () => {
    for (let call = 0; call < 1000; call++) {
      await (await lasting.fetch("http://127.0.0.1/v1/messages", init)).text();
      if (call % 5) continue;
      const limiter = new Limiter("api", { limits: "1 in flight" });
      const permit = await limiter.acquire();
      await limiter.acquire({ maxWait: 0 }).catch(() => {});
      if (call % 2) permit.report("accepted");
    }
    // A permit goes first, and then its limiter.
    for (let pass = 0; pass < 4; pass++) await sleep(10, globalThis.gc());
    return initSync().memory.buffer.byteLength;
  };
  const before = await round();
  for (let more = 0; more < 4; more++) await round();
  assert.ok((await round()) < before * 1.25, `it began at ${before}`);
});

// The package in three browsers: as its files are, and through a bundler with no set-up.
import assert from "node:assert/strict";
import { once } from "node:events";
import test from "node:test";
import { build } from "esbuild";
import express from "express";

const { BROWSERS, withBrowser } = await import(`${process.env.BROWSER_TESTS}/webdriver.js`);

async function inThePage(path) {
  const { Limiter } = await import(new URL(path, globalThis.location.href));
  const limiter = new Limiter("api", { limits: "1 in flight" });
  const { fetch } = limiter;
  const resent = await fetch(new Request("throttled", { method: "POST", body: "twice" }));
  const text = await resent.text();
  const reader = (await fetch("stream")).body.getReader();
  const first = new TextDecoder().decode((await reader.read()).value);
  // The collector must not end a stream of which only the reader is left.
  for (let round = 0; round < 20; round++) {
    globalThis.litter = Array.from({ length: 300_000 }, () => ({}));
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
  const timedOut = await fetch("stream", { signal: AbortSignal.timeout(50) }).catch(
    (it) => it.name,
  );
  await reader.cancel();
  const statuses = [
    (await fetch("hidden", { redirect: "manual" })).status,
    (await fetch("empty")).status,
  ];
  return [text, new URL(resent.url).pathname, first, timedOut, statuses, limiter.status().inFlight];
}

test("it paces a page's calls", async (t) => {
  const stdin = { contents: 'export * from "quotapace";', resolveDir: "." };
  const bundle = await build({ stdin, bundle: true, minify: true, format: "esm", write: false });
  assert.deepEqual(bundle.warnings, []);
  let posts = 0;
  const server = express()
    .get("/", (_, response) => response.send("<!doctype html>"))
    .get("/bundle.js", (_, response) => response.type("js").send(bundle.outputFiles[0].text))
    .use("/package", express.static("node_modules/quotapace"))
    .post("/throttled", (request, response) =>
      ++posts % 2 ? response.status(429).set("retry-after", "0.1").end() : request.pipe(response),
    )
    .get("/stream", (_, response) => response.type("text/event-stream").write("so far"))
    .get("/empty", (_, response) => response.sendStatus(204))
    .get("/hidden", (_, response) => response.redirect("/"))
    .listen(0, "127.0.0.1");
  t.after(() => server.close().closeAllConnections());
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}`;

  const expected = ["twice", "/throttled", "so far", "TimeoutError", [0, 204], 0];
  for (const name of Object.keys(BROWSERS)) {
    await withBrowser(name, async (browser) => {
      await browser.manage().setTimeouts({ script: 300_000 });
      await browser.get(url);
      for (const path of ["/package/lib/index.js", "/bundle.js"]) {
        assert.deepEqual([name, await browser.executeScript(inThePage, path)], [name, expected]);
      }
    });
  }
  assert.equal(posts, 12);
});

// The examples in the README and the manual, taken from the Markdown and run against
// `quotapace api`. Only the ports differ from what a reader types.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, PROGRAMS } from "./fixtures.js";
import { node, PATH, python, REFUSING_API, run, test } from "./programs.js";

const [API, PROXY] = ["http://127.0.0.1:8081", "http://127.0.0.1:8787"];

/** The page's first block in this language that has these words. */
function block(page, language, words = "") {
  const markdown = readFileSync(join(import.meta.dirname, "../..", page), "utf8");
  const found = [...markdown.matchAll(/^```(\w+)\n(.*?)^```$/gms)].find(
    ([, named, code]) => named === language && code.includes(words),
  );
  return found[2].trim();
}

/** Each runs a page's first program in its language, and gives what it printed. */
const RUNNERS = {
  python: (page, api, cwd) => python(block(page, "python").replace(API, api), { cwd, env: {} }),
  js: (page, api, cwd) => node(block(page, "js").replace(API, api), { cwd, env: { PATH } }),
  rust: (page, api) =>
    run(join(PROGRAMS, "examples/manual"), [basename(page)], { env: { API_URL: api } }),
};

const apiOf = (page) => block(page, "sh", "quotapace api").replace("--port 8081", "");

/** Starts the page's proxy before that API, and gives its address. */
const proxyOf = (page, api, serve) =>
  serve(block(page, "sh", "quotapace proxy").replace(/ +#.*/, "").replace(API, api));

for (const [page, languages, api, expected] of [
  ["README.md", ["python", "js", "rust"], () => REFUSING_API, /^200\b/],
  ["docs/quick-start.md", ["python", "js", "rust"], apiOf, /^100 of 100 succeeded\n.*\(learned\)/s],
  ["docs/llm-batch.md", ["python", "js"], apiOf, /^100 answers\n.*\(stated\)/s],
  ["docs/packages.md", ["python", "js"], () => REFUSING_API, /^200\n$/],
  ["docs/fleet.md", ["python"], () => REFUSING_API, /^$/],
  ["docs/limiter.md", ["python"], () => REFUSING_API, /^$/],
]) {
  test(`the programs of ${page} run`, async ({ serve, project }) => {
    // Each has an API of its own, and they spend their time waiting.
    const check = async (language) => {
      const printed = await RUNNERS[language](page, await serve(api(page)), project);
      expect(printed, language).toMatch(expected);
    };
    await Promise.all(languages.map(check));
  });
}

test("the README's proxy gets a call through", async ({ serve, request }) => {
  const proxy = await proxyOf("README.md", await serve(REFUSING_API), serve);
  expect((await request.get(proxy)).status()).toBe(200);
});

test("the quick start's proxy gets every call through", async ({ serve }) => {
  const page = "docs/quick-start.md";
  const proxy = await proxyOf(page, await serve(apiOf(page)), serve);
  const curl = block(page, "sh", "curl").replace(PROXY, proxy);
  const printed = await run("sh", ["-c", curl], { env: { PATH } });
  expect(printed.match(/ \d{3}$/gm)).toEqual(Array(100).fill(" 200"));
});

for (const [page, language, command, expected] of [
  ["docs/dotnet.md", "json", block("docs/dotnet.md", "sh", "check"), /5625.*Your settings/s],
  ["docs/options.md", "jsonc", "quotapace check appsettings.json", /20 in flight/],
]) {
  // eslint-disable-next-line no-empty-pattern -- Playwright reads the pattern for dependencies
  test(`the settings file of ${page} is read`, async ({}, info) => {
    const cwd = info.outputPath("settings");
    mkdirSync(cwd, { recursive: true });
    writeFileSync(join(cwd, "appsettings.json"), block(page, language));
    expect(await run("sh", ["-ec", command], { cwd, env: { PATH } })).toMatch(expected);
  });
}

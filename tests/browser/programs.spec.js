// The page's exports, run as they are against `quotapace api`, with the packages that `./dev test`
// has built and the SDKs of tests/sdk. tests/tests/rust_export runs the one for Rust.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { expect, PROGRAMS, test as base } from "./fixtures.js";

const SDK = join(import.meta.dirname, "../sdk");
const PACKAGES = join(PROGRAMS, "../test-packages");
const PYTHON = join(SDK, ".venv/bin/python");
const AWKWARD_NAME = "a\"'`touch x`$(touch x)\\\nEND\n\u2028é😀";
const EVERY_OPTION =
  "mode=cubic&n=3&interactive=9&o.limits=90+requests/s&o.reserve=0.1&o.initialUnitsPerMinute=900.5" +
  "&o.minUnitsPerMinute=300&o.maxUnitsPerMinute=Infinity&o.decreaseCooldown=0.25&o.burst=2" +
  "&o.queueLimit=7&o.maxWait=86400&o.maxPause=9&o.maxRequestUnits=9&o.aimd.increaseStep=1e21" +
  "&o.aimd.increaseInterval=3&o.cubic.beta=0.5&o.cubic.scaleConstant=2" +
  `&name=${encodeURIComponent(AWKWARD_NAME)}`;

const run = async (program, flags, options) =>
  (await promisify(execFile)(program, flags, options)).stdout;

const test = base.extend({
  /** A folder with both packages installed. */
  project: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads the pattern for dependencies
    async ({}, use) => {
      const outside = mkdtempSync(join(tmpdir(), "quotapace-"));
      const cwd = join(outside, "project");
      mkdirSync(cwd);
      symlinkSync(join(SDK, "node_modules"), join(outside, "node_modules"));
      const built = (end) =>
        join(
          PACKAGES,
          readdirSync(PACKAGES).find((name) => name.endsWith(end)),
        );
      await run("npm", ["install", "--offline", "--no-audit", "--prefix=.", built(".tgz")], {
        cwd,
      });
      await run(PYTHON, ["-m", "pip", "install", "--no-index", "--target=.", built(".whl")], {
        cwd,
      });
      await use(cwd);
      rmSync(outside, { recursive: true });
    },
    { scope: "worker" },
  ],

  /** Gives the environment of a program, with an API that refuses more calls than an SDK retries. */
  // eslint-disable-next-line no-empty-pattern -- Playwright reads the pattern for dependencies
  env: async ({}, use) => {
    const flags = [
      "--port=0",
      "--quota=9000",
      "--events=0:quota:0:8",
      "--retry-after=1",
      "--speed=10",
    ];
    const api = spawn(join(PROGRAMS, "quotapace"), ["api", ...flags]);
    const [line] = await once(createInterface(api.stdout), "line");
    const url = line.split(" ").at(-1);
    await use({
      PATH: `${PROGRAMS}:${process.env.PATH}`,
      API_URL: url,
      MODEL: "any",
      OPENAI_API_KEY: "none",
      OPENAI_BASE_URL: `${url}/v1`,
      ANTHROPIC_API_KEY: "none",
      ANTHROPIC_BASE_URL: url,
    });
    api.kill();
  },
});

/** Each runs an export, and gives what it printed and its limiter's name. */
const RUNNERS = {
  Python: (code, options) =>
    run(PYTHON, ["-Xutf8", "-c", `${code}print(limiter.name, end="")`], options),
  JavaScript: (code, options) =>
    run(
      "node",
      ["--input-type=module", "-e", `${code}process.stdout.write(limiter.name)`],
      options,
    ),
};

for (const [format, runner] of Object.entries(RUNNERS)) {
  for (const [title, query, answer, name] of [
    ["of a fresh page", "", /^200 /, "api"],
    ["with every option and an awkward name", EVERY_OPTION, /^200 /, AWKWARD_NAME],
    ["for OpenAI", "provider=openai&mode=learner&interactive=9", /comes from a model/, "api"],
    ["for Anthropic", "provider=anthropic&mode=aimd", /cost"?: 1/, "api"],
  ]) {
    test(`${format} ${title} gets its call through`, async ({ app, env, project }) => {
      await app.open(`#sim?${query}`);
      const printed = await runner(await app.exportAs(format), { env, cwd: project });
      expect(printed).toMatch(answer);
      expect(printed.endsWith(`\n${name}`)).toBe(true);
    });
  }
}

async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await promisify(server.close.bind(server))();
  return port;
}

for (const [title, query, files] of [
  ["with no options", "mode=learner&n=1&backlog=9", []],
  ["with every option and an awkward name", EVERY_OPTION, ["quotapace.json"]],
]) {
  test(`the proxy ${title} gets its call through`, async ({ app, env }, info) => {
    await app.open(`#sim?${query}`);
    const script = (await app.exportAs("Proxy")).replaceAll("8787", await freePort());
    const cwd = info.outputPath("script");
    mkdirSync(cwd, { recursive: true });
    const shell = spawn("sh", ["-c", `${script}kill $!`], { cwd, env });
    const [printed, errors] = await Promise.all([text(shell.stdout), text(shell.stderr)]);
    expect(printed, errors).toMatch(/^Listening on .*\n\{"cost":1\}/);
    expect(readdirSync(cwd)).toEqual(files);
  });
}

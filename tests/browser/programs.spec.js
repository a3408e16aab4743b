// The page's exports, run as they are against `quotapace api`. tests/tests/rust_export runs the one
// for Rust.

import { spawn } from "node:child_process";
import { mkdirSync, readdirSync } from "node:fs";
import { text } from "node:stream/consumers";
import { expect } from "./fixtures.js";
import { node, PATH, python, REFUSING_API, test as base } from "./programs.js";
import { freePort } from "./site.js";

const AWKWARD_NAME = "a\"'`touch x`$(touch x)\\\nEND\n\u2028é😀";
const EVERY_OPTION =
  "mode=cubic&n=3&interactive=9&o.limits=90+requests/s&o.reserve=0.1&o.initialUnitsPerMinute=900.5" +
  "&o.minUnitsPerMinute=300&o.maxUnitsPerMinute=Infinity&o.decreaseCooldown=0.25&o.burst=2" +
  "&o.queueLimit=7&o.maxWait=86400&o.maxPause=9&o.maxRequestUnits=9&o.aimd.increaseStep=1e21" +
  "&o.aimd.increaseInterval=3&o.cubic.beta=0.5&o.cubic.scaleConstant=2" +
  `&name=${encodeURIComponent(AWKWARD_NAME)}`;

const test = base.extend({
  /** Gives the environment of a program. */
  env: async ({ serve }, use) => {
    const url = await serve(REFUSING_API);
    await use({
      PATH,
      API_URL: url,
      MODEL: "any",
      OPENAI_API_KEY: "none",
      OPENAI_BASE_URL: `${url}/v1`,
      ANTHROPIC_API_KEY: "none",
      ANTHROPIC_BASE_URL: url,
    });
  },
});

/** Each runs an export, and gives what it printed and its limiter's name. */
const RUNNERS = {
  Python: (code, options) => python(`${code}print(limiter.name, end="")`, options),
  JavaScript: (code, options) => node(`${code}process.stdout.write(limiter.name)`, options),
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

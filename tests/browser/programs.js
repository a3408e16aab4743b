// Runs programs as a user would, with the packages that `./dev test` has built and the SDKs of
// tests/sdk.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { CLI, PROGRAMS, test as base } from "./fixtures.js";

const SDK = join(import.meta.dirname, "../sdk");
const PACKAGES = join(PROGRAMS, "../test-packages");
const PYTHON = join(SDK, ".venv/bin/python");

// Each worker makes its own afresh.
const ON_PATH = join(PROGRAMS, "../test-path", process.env.TEST_PARALLEL_INDEX ?? "0");
rmSync(ON_PATH, { recursive: true, force: true });
mkdirSync(ON_PATH, { recursive: true });
symlinkSync(CLI, join(ON_PATH, "quotapace"));

export const PATH = `${ON_PATH}:${process.env.PATH}`;
/** An API that refuses more calls than an SDK retries. */
export const REFUSING_API =
  "quotapace api --quota=9000 --events=0:quota:0:8 --retry-after=1 --speed=10";

/** Gives what the program printed. */
export const run = async (program, flags, options) =>
  (await promisify(execFile)(program, flags, options)).stdout;

export const python = (code, options) => run(PYTHON, ["-Xutf8", "-c", code], options);
export const node = (code, options) => run("node", ["--input-type=module", "-e", code], options);

export const test = base.extend({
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

  /** Runs a server's command line on a free port until the test ends, and gives its address. */
  // eslint-disable-next-line no-empty-pattern -- Playwright reads the pattern for dependencies
  serve: async ({}, use) => {
    const servers = [];
    await use(async (command) => {
      const server = spawn("sh", ["-c", `exec ${command} --port=0`], { env: { PATH } });
      servers.push(server);
      const [line] = await once(createInterface(server.stdout), "line");
      return line.split(" ").at(-1);
    });
    for (const server of servers) server.kill();
  },
});

import { launchOptions } from "./chromium.js";

export default {
  reporter: "list",
  // In CI nobody waits, and the machine may be busy.
  workers: process.env.CI ? 1 : 2,
  // These only end a test that hangs, so they leave room for a very busy machine.
  timeout: 600_000,
  expect: { timeout: 120_000 },
  use: {
    launchOptions,
    viewport: { width: 1360, height: 850 },
    permissions: ["clipboard-read", "clipboard-write"],
  },
};

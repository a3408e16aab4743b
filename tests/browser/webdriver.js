import { execFileSync, spawn } from "node:child_process";
import { expect } from "@playwright/test";
import { Builder } from "selenium-webdriver";
import { launchOptions } from "./chromium.js";
import { freePort } from "./site.js";

const onPath = (...names) =>
  execFileSync("sh", ["-c", names.map((name) => `command -v ${name}`).join(" || ")], {
    encoding: "utf8",
  }).trim();

/** Each browser's driver, and what it is asked for. Playwright's own builds are not the system's. */
export const BROWSERS = {
  Chromium: () => ({
    driver: ["chromedriver"],
    browserName: "chrome",
    "goog:chromeOptions": {
      binary: launchOptions.executablePath,
      args: ["--headless", ...launchOptions.args, ...(process.getuid() ? [] : ["--no-sandbox"])],
    },
  }),
  Firefox: () => ({
    driver: ["geckodriver", "--websocket-port=0"],
    browserName: "firefox",
    "moz:firefoxOptions": { binary: onPath("firefox-esr", "firefox"), args: ["-headless"] },
  }),
  WebKit: () => ({
    driver: ["xvfb-run", "-a", "-s", "-screen 0 1400x1000x24", "WebKitWebDriver"],
    browserName: "MiniBrowser",
  }),
};

/** Gives `use` a WebDriver session of that browser, and leaves no process behind. */
export async function withBrowser(name, use) {
  const { driver, ...capabilities } = BROWSERS[name]();
  const [port, [program, ...args]] = [await freePort(), driver];
  const server = spawn(program, [...args, `--port=${port}`], { detached: true, stdio: "ignore" });
  try {
    const url = `http://127.0.0.1:${port}`;
    await expect(() => fetch(`${url}/status`)).toPass();
    const browser = await new Builder().usingServer(url).withCapabilities(capabilities).build();
    try {
      await browser.manage().window().setRect({ width: 1360, height: 950 });
      await use(browser);
    } finally {
      await browser.quit();
    }
  } finally {
    process.kill(-server.pid);
  }
}

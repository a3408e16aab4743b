// Times the built page in Chromium. `./dev bench` runs it.

import { chromium } from "@playwright/test";
import { launchOptions } from "./chromium.js";
import { serveSite } from "./site.js";

const ORIGINAL_MODES = ["none", "fixed", "aimd", "cubic"];
const site = await serveSite();
const browser = await chromium.launch(launchOptions);

const print = (label, figure) => console.log(`${label.padEnd(58)} ${figure}`);
const ms = (value) => `${value.toFixed(1)} ms`;
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

async function withPage(fragment, options, work) {
  const page = await browser.newPage({ viewport: { width: 1360, height: 850 }, ...options });
  page.setDefaultTimeout(300_000);
  await page.goto(site.url + fragment);
  await page.waitForSelector('#race[aria-busy="false"]');
  await work(page);
  await page.close();
}

/** How long `work` takes, and the gaps between the frames during it. */
async function watchFrames(page, work) {
  await page.evaluate(() => {
    window.frameTimes = [];
    const record = (time) => requestAnimationFrame(record) && window.frameTimes.push(time);
    requestAnimationFrame(record);
  });
  const start = performance.now();
  await work();
  const elapsed = performance.now() - start;
  const times = await page.evaluate(() => window.frameTimes);
  const gaps = times.slice(1).map((time, index) => time - times[index]);
  const perSecond = (1000 * gaps.length) / (times.at(-1) - times[0]);
  return `${(elapsed / 1000).toFixed(1)} s, ${perSecond.toFixed(0)} frames/s, longest ${ms(Math.max(...gaps))}`;
}

const wasmMemory = (page) => page.evaluate(() => window.wasmMemory.buffer.byteLength);

async function races(page) {
  const time = (link, lanes, runs) =>
    page.evaluate(
      ([link, lanes, runs]) =>
        Array.from({ length: runs }, () => {
          const start = performance.now();
          window.wasmBindings.race(link, lanes);
          return performance.now() - start;
        }),
      [link, lanes, runs],
    );
  for (const [label, link] of [
    ["Default race", "#sim?"],
    ["Heavy race", "#sim?n=4&q=9000&d=5000"],
  ]) {
    print(`${label}, four original modes`, ms(median(await time(link, ORIGINAL_MODES, 41))));
    print(`${label}, all modes`, ms(median(await time(link, undefined, 41))));
  }
  // Quota and rates grow with the instances, so that each request meets the same fate.
  for (const [instances, length, runs] of [
    [2, 900, 21],
    [200, 900, 3],
    [2, 86_400, 3],
  ]) {
    const scale = instances / 2;
    const link =
      `#sim?story=free&n=${instances}&length=${length}&q=${3000 * scale}&o.initialUnitsPerMinute=${1500 * scale}` +
      `&o.minUnitsPerMinute=${200 * scale}&o.maxUnitsPerMinute=${5625 * scale}&o.burst=10.001`;
    const requests = (instances * length * 2000) / 60 / 1.7;
    const nanos = (1e6 * median(await time(link, ["none", "yours"], runs))) / requests;
    print(
      `No limiter and AIMD, ${instances} instances, ${length} s`,
      `${nanos.toFixed(0)} ns a request`,
    );
  }
}

async function firstResult() {
  const times = [];
  for (let run = 0; run < 9; run++) {
    const page = await browser.newPage();
    // Chromium is busy with a new window's own parts for most of a second.
    await page.waitForTimeout(1000);
    const session = await page.context().newCDPSession(page);
    await session.send("Emulation.setCPUThrottlingRate", { rate: 4 });
    await page.addInitScript(() => {
      window.shown = new Promise((done) => {
        const look = () =>
          document.querySelector("#lanes li")
            ? done(performance.now())
            : requestAnimationFrame(look);
        look();
      });
    });
    await page.goto(site.url);
    times.push(await page.evaluate(() => window.shown));
    await page.close();
  }
  const slowest = ms(Math.max(...times));
  print("First result, cold, CPU throttled 4 times", `${ms(median(times))}, slowest ${slowest}`);
}

const liveRun = (label) => async (page) => {
  await page.getByLabel("64×").check();
  await page.locator("#live-chart").evaluate((chart) => chart.scrollIntoView());
  await page.waitForTimeout(5000);
  print(`Live run at 64×, ${label}`, await watchFrames(page, () => page.waitForTimeout(5000)));
};

/** Frames are called in a loop, each a tenth of a second after the last, instead of waited for. */
async function liveDay() {
  const page = await browser.newPage();
  await page.addInitScript(() => {
    addEventListener(
      "TrunkApplicationStarted",
      (event) => (window.wasmMemory = event.detail.wasm.memory),
    );
    let [now, pending] = [0, []];
    window.requestAnimationFrame = (callback) => pending.push(callback);
    window.runFrames = (count) => {
      while (count--) pending.splice(0).forEach((callback) => callback((now += 100)));
    };
  });
  await page.goto(`${site.url}#sim?n=16&mode=cubic`);
  await page.waitForFunction(() => window.wasmMemory, null, { polling: 50 });
  await page.evaluate(() => {
    window.runFrames(2);
    document.querySelector("#speeds label:last-child input").click();
    // It begins once it is in view, and is seldom drawn once it is out of it.
    document.querySelector("#live").scrollIntoView();
    window.runFrames(5);
    scrollTo(0, 0);
  });
  for (const hours of [1, 24]) {
    await page.evaluate((hours) => {
      const clock = () => document.querySelector("#live-clock").textContent.split(":");
      while (clock().length < 3 || clock()[0] < hours) window.runFrames(10);
    }, hours);
    print(
      `Live run, wasm memory after ${hours} h`,
      `${((await wasmMemory(page)) / 1e6).toFixed(2)} MB`,
    );
  }
  await page.close();
}

async function tuner(page) {
  await page.getByText("Tune for me").click();
  const tune = async () => {
    await page.getByRole("button", { name: "Tune", exact: true }).click();
    await page.waitForSelector("#tuned");
  };
  print("Tuner, default world", await watchFrames(page, tune));
}

async function trace(page) {
  await page.getByText("My traffic").click();
  await page.evaluate(() => {
    const row = (_, index) =>
      `${new Date(1.8e12 + index * 25).toISOString()},${1 + (index % 3)},web-${index % 4}\n`;
    window.log = new DataTransfer();
    const text = `time,cost,instance\n${Array.from({ length: 1e6 }, row).join("")}`;
    window.log.items.add(new File([text], "log.csv"));
  });
  const load = async () => {
    await page.evaluate(() =>
      document.body.dispatchEvent(
        new DragEvent("drop", { dataTransfer: window.log, bubbles: true }),
      ),
    );
    await page.waitForSelector('#race[aria-busy="false"] #trace-loaded');
  };
  print("A trace of a million rows, loaded and raced", await watchFrames(page, load));
}

await withPage("", { reducedMotion: "reduce" }, races);
print("A first visit, gzipped", `${(site.gzippedBytesServed() / 1000).toFixed(0)} kB`);
await firstResult();
await withPage("#sim?n=16&mode=cubic", {}, liveRun("CUBIC, 16 instances"));
await withPage("#sim?n=16&provider=github&d=9", {}, liveRun("Learner, 16 instances, 3 limits"));
await withPage("#sim?provider=openai", {}, liveRun("Learner, OpenAI's 2 limits"));
await liveDay();
await withPage("", {}, tuner);
await withPage("", {}, trace);
await browser.close();
site.close();

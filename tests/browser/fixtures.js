import { execFileSync } from "node:child_process";
import { join } from "node:path";
import AxeBuilder from "@axe-core/playwright";
import { test as base, expect } from "@playwright/test";
import { serveSite } from "./site.js";

export { expect };

const TARGET = process.env.CARGO_TARGET_DIR ?? join(import.meta.dirname, "../../target");

export const PROGRAMS = join(TARGET, "debug");
/** `cargo test` builds the CLI only under this name. */
export const CLI = join(PROGRAMS, "quotapace-under-test");

/** What the real CLI prints. */
export function quotapace(...args) {
  return execFileSync(CLI, args, { encoding: "utf8", stdio: "pipe" });
}

/** What axe finds wrong in that part of the page, or in all of it. */
export async function violations(page, part) {
  // Nothing here has frames, and without the search for them it takes half the time.
  const axe = new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ["violations"] });
  return (await (part ? axe.include(part) : axe).analyze()).violations;
}

/** The page as a user meets it. */
class App {
  constructor(page, site) {
    this.page = page;
    this.site = site;
    [this.race, this.live, this.options] = ["#race", "#live", "#options"].map((id) =>
      page.locator(id),
    );
    this.exported = page.locator("#export");
  }

  async open(fragment = "") {
    await this.page.goto("about:blank");
    await this.page.goto(this.site.url + fragment);
    await this.settled();
  }

  /** Chooses the export's form, without scrolling to it, and gives the export. */
  async exportAs(format) {
    await this.page.locator("#formats").getByLabel(format).dispatchEvent("click");
    await this.settled();
    return this.exported.textContent();
  }

  /** Waits until what was done so far has been applied, and the race is run. */
  async settled() {
    await this.page.evaluate(
      () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
    );
    await expect(this.race).toHaveAttribute("aria-busy", "false");
  }

  press(name, within = this.page) {
    return within.getByRole("button", { name, exact: true }).first().click();
  }

  field(name, within = this.page) {
    return within.getByRole("textbox", { name, exact: true }).first();
  }

  async enter(name, text, within) {
    await this.field(name, within).fill(text);
    await this.field(name, within).blur();
    await this.settled();
  }

  openTool(name) {
    return this.page.locator("summary", { hasText: name }).click();
  }

  /** Drags a slider from its left end to a fraction of its length, and keeps hold of it. */
  async drag(name, fraction, within) {
    const slider = within.getByRole("slider", { name });
    await slider.hover({ position: { x: 8, y: 12 } });
    const box = await slider.boundingBox();
    await this.page.mouse.down();
    await this.page.mouse.move(box.x + box.width * fraction, box.y + 12, { steps: 6 });
  }

  async copied(button, within) {
    await this.page.evaluate(() => navigator.clipboard.writeText(""));
    await this.press(button, within);
    const clipboard = () => this.page.evaluate(() => navigator.clipboard.readText());
    await expect.poll(clipboard).not.toBe("");
    return clipboard();
  }

  async downloaded(button, within) {
    const [download] = await Promise.all([
      this.page.waitForEvent("download"),
      this.press(button, within),
    ]);
    return Buffer.concat(await (await download.createReadStream()).toArray());
  }

  /** The result table, a row of cells for each lane. */
  async results() {
    await this.settled();
    return this.page
      .locator("#result tbody tr")
      .evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent)));
  }

  async liveSecond() {
    const clock = await this.live.getByRole("timer").textContent();
    return clock.split(":").reduce((total, part) => total * 60 + Number(part), 0);
  }

  /** Pauses the run in that very second, however long the frames take. */
  async runLiveTo(second) {
    await this.live.evaluate(async (live, second) => {
      const clock = () => live.querySelector("#live-clock").textContent.split(":");
      const left = () => second - clock().reduce((total, part) => total * 60 + Number(part), 0);
      const [, ...fast] = live.querySelectorAll("#speeds input");
      live.scrollIntoView();
      while (left() > 0) {
        // A frame stands for a tenth of a second at most, at 4, 16 or 64 times the speed.
        fast[left() > 7 ? 2 : left() > 2 ? 1 : 0].click();
        await new Promise(requestAnimationFrame);
      }
      live.querySelector("#play").click();
    }, second);
    await this.settled();
  }
}

export const test = base.extend({
  site: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads the pattern for dependencies
    async ({}, use) => {
      const site = await serveSite();
      await use(site);
      site.close();
    },
    { scope: "worker" },
  ],

  /** Fails the test if the page logs an error or fetches anything from elsewhere. */
  app: async ({ page, site }, use) => {
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    page.on("request", (request) => {
      if (new URL(request.url()).origin !== new URL(site.url).origin) faults.push(request.url());
    });
    const app = new App(page, site);
    await app.open();
    await use(app);
    expect(faults).toEqual([]);
  },
});

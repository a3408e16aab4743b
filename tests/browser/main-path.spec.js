import { writeFileSync } from "node:fs";
import { By, Key } from "selenium-webdriver";
import { expect, quotapace, test } from "./fixtures.js";
import { BROWSERS, withBrowser } from "./webdriver.js";

/** What a person can do, by real input alone. */
class Visitor {
  constructor(browser) {
    this.browser = browser;
  }

  text(selector) {
    return this.browser.findElement(By.css(selector)).getAttribute("textContent");
  }

  reads(selector) {
    return expect.poll(() => this.text(selector));
  }

  async reach(selector) {
    const element = await this.browser.findElement(By.css(selector));
    const scroll = "arguments[0].scrollIntoView({ block: 'center' })";
    await this.browser.executeScript(scroll, element);
    return element;
  }

  async click(selector) {
    await (await this.reach(selector)).click();
  }

  async drag(key, pixels) {
    const slider = await this.reach(`#race [type=range][data-key=${key}]`);
    const hand = this.browser.actions().move({ origin: slider }).press();
    await hand.move({ origin: slider, x: pixels }).release().perform();
    return Number(await slider.getAttribute("value"));
  }

  /** Presses a copy button, and pastes the result into the import box. */
  async copied(action) {
    await this.click(`[data-action=${action}]`);
    await this.reads("#toast").toMatch(action === "copy-link" ? /link is on/ : /export is on/);
    const box = await this.reach("#import-text");
    await box.clear();
    await box.sendKeys(Key.CONTROL, "v");
    await expect.poll(() => box.getAttribute("value")).not.toBe("");
    return box.getAttribute("value");
  }
}

for (const name of Object.keys(BROWSERS)) {
  test(`the main path in ${name}: race, sliders, link, export, tuner, log and response`, ({
    site,
  }, info) =>
    withBrowser(name, async (browser) => {
      const visitor = new Visitor(browser);
      await browser.get(site.url);
      await visitor.reads("#verdict").toBe(quotapace("race").split("\n").at(-3));
      await visitor.click("#import summary");
      await visitor.click("[data-action=run-race]");
      await visitor.reads("#verdict").toMatch(/^Racing/);
      await visitor.reads("#verdict").toContain("wins");

      const instances = await visitor.drag("instances", -30);
      const quota = await visitor.drag("quota", 10);
      expect([instances > 2, quota > 3000]).toEqual([true, true]);
      const link = await visitor.copied("copy-link");
      expect(link).toContain(`n=${instances}&q=${quota}&`);
      const [headline, rule] = quotapace("race", "--link", link).split("\n").slice(-3);
      await visitor.reads("#verdict").toBe(headline);
      expect(await visitor.text("#verdict-rule")).toBe(rule);

      await visitor.click("#formats label:last-child");
      const { api } = JSON.parse(await visitor.copied("copy-export")).AdaptiveRateLimiting.Limiters;
      const { winner } = JSON.parse(quotapace("race", "--link", link, "--json"));
      expect([api.InstanceCount, api.Controller.toLowerCase()]).toEqual([instances, winner]);
      expect(await visitor.text("#export-lane")).toContain("the winner of the race");

      await visitor.click("#my-story summary");
      await (await visitor.reach("[data-key=length]")).sendKeys("1:30", Key.ENTER);
      await visitor.click("#tuner summary");
      await visitor.click("#goal [type=submit]");
      await visitor.reads("#tuned-sentence").toContain("fresh seeds");
      await visitor.click("[data-action=apply-pick]");
      await visitor.reads("#export-lane").toContain("as you chose");

      await visitor.click("#my-traffic summary");
      writeFileSync(info.outputPath("log.csv"), "time,cost\n0,3\n9,4\n");
      await browser.findElement(By.css("#trace-file")).sendKeys(info.outputPath("log.csv"));
      await visitor.reads("#trace-loaded dl").toContain("Units7");

      await visitor.click("[data-sample]");
      await visitor.reads("#response dl").toContain("9000 left of 30000");
      expect(await browser.findElement(By.css("#crash")).isDisplayed()).toBe(false);
    }));
}

import { expect, test } from "./fixtures.js";

test("pause stops the clock, and reset starts again", async ({ app, page }) => {
  await app.runLiveTo(30);
  const stoppedAt = await app.liveSecond();
  await page.waitForTimeout(300);
  expect(await app.liveSecond()).toBe(stoppedAt);
  await app.press("Reset", app.live);
  await expect(app.live.getByRole("timer")).toHaveText("0:00");
  await expect(page.locator("#figure-rate")).toHaveText("1,500");
  await app.press("Play");
  await expect.poll(() => app.liveSecond()).toBeGreaterThan(0);
});

test("sliders and the quota drop act on the running simulation", async ({ app, page }) => {
  await app.runLiveTo(20);
  for (const name of ["Instances", "Hidden quota"]) {
    await app.drag(name, 1, app.live);
    await page.mouse.up();
  }
  await app.press("Quota drop");
  await app.live.getByLabel("1×").check();
  await app.press("Play");
  await expect(page.locator("#instances li")).toHaveCount(16);
  await expect(page.locator("#meter-text")).toContainText("of 4,500");
  expect(await app.liveSecond()).toBeGreaterThan(20);

  await app.press("Keep in my story");
  expect(await app.copied("Copy link")).toMatch(
    /n=2&.*events=\d+:instances:16,\d+:quota:9000,\d+:quota:x0.5:60/,
  );
});

test("the scaling story sets the count, and the control shows it", async ({ app }) => {
  await app.live.getByLabel("Story", { exact: true }).selectOption("scale");
  await expect(app.field("Instances", app.live)).toHaveValue("1");
  await app.runLiveTo(245);
  await expect(app.field("Instances", app.live)).toHaveValue("4");
});

test.describe("marks", () => {
  test.use({ hasTouch: true });

  test("are explained by keyboard, by pointer and by touch", async ({ app, page }) => {
    await app.open("#sim?story=free&events=5:outage:40");
    await app.runLiveTo(50);
    const [chart, tooltip] = [page.locator("#live-chart"), page.getByRole("tooltip")];
    await chart.focus();
    await page.keyboard.press("ArrowRight");
    await expect(tooltip).toContainText("The API is down for 40 s.");
    await page.keyboard.press("ArrowRight");
    await expect(tooltip).toContainText(/Cut.*DecreaseFactor.*from 750 to 525/s);
    const position = await tooltip.evaluate(({ style }) => ({
      x: parseFloat(style.getPropertyValue("--x")),
      y: parseFloat(style.getPropertyValue("--y")),
    }));
    await page.keyboard.press("ArrowRight");
    await expect(tooltip).toContainText("MaxPause shortened the pause to 30 s");
    await page.keyboard.press("Escape");
    await expect(tooltip).toBeHidden();

    await chart.hover({ position });
    await expect(tooltip).toContainText("from 750 to 525");
    await page.mouse.move(0, 0);
    await expect(tooltip).toBeHidden();
    await chart.tap({ position });
    await expect(tooltip).toContainText("from 750 to 525");
  });
});

test("under reduced motion nothing moves by itself", async ({ app, page }) => {
  await page.emulateMedia({ reducedMotion: "reduce" });
  await app.open();
  await app.press("Run the race");
  await app.settled();
  await expect(page.locator("#verdict")).toContainText("wins");
  await expect(page.locator("#play")).toHaveText("Play");
  expect(await app.liveSecond()).toBe(0);
});

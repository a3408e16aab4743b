import { expect, test } from "./fixtures.js";

test("pause stops the clock, and reset starts again", async ({ app, page }) => {
  await app.live.getByLabel("AIMD").check();
  await app.live.getByLabel("16×").check();
  await expect.poll(() => app.liveSecond()).toBeGreaterThan(5);
  await app.press("Pause");
  await app.settled();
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
  await expect(page.locator("#meters")).toContainText("of 4,500");
  expect(await app.liveSecond()).toBeGreaterThanOrEqual(20);

  const onScreen = await app.copied("Copy link", app.live);
  await app.press("Keep in my story");
  await expect(page.locator("#play")).toBeFocused();
  await expect(app.field("Instances", app.live)).toHaveValue("2");
  expect(await app.copied("Copy link")).toBe(onScreen);
  expect(await app.copied("Copy link")).toMatch(
    /n=2&.*events=\d+:instances:16,\d+:quota:9000,\d+:quota:x0.5:60/,
  );
});

test("the scaling story sets the count, and the control shows it", async ({ app }) => {
  await app.live.getByLabel("Story", { exact: true }).selectOption("scale");
  await expect(app.field("Instances", app.live)).toHaveValue("1");
  await app.runLiveTo(245);
  await expect(app.field("Instances", app.live)).toHaveValue("4");
  await expect(app.field("Instances", app.race)).toHaveValue("");
  await expect(app.field("Instances", app.race)).toHaveAccessibleDescription(/The story sets this/);
});

test("it waits to be seen, and then runs the Learner", async ({ app, page }) => {
  await page.waitForTimeout(1200);
  expect(await app.liveSecond()).toBe(0);
  await app.live.scrollIntoViewIfNeeded();
  await expect.poll(() => app.liveSecond()).toBeGreaterThan(0);
  await expect(app.live.getByRole("radio", { name: "Learner" })).toBeChecked();
});

test("each limit has a meter, a chart, and the Learner's belief beside it", async ({
  app,
  page,
}) => {
  const rows = page.locator("#limits li");
  await expect(rows).toHaveText([/3,000 units\/min.*Sliding window.*Not found/s]);
  await app.runLiveTo(100);
  await expect(rows).toHaveText([/believes[\d,]+ units\/minLearned from throttles/]);

  await app.open("#sim?case=two-limits");
  await app.runLiveTo(100);
  await expect(page.locator("#meters li")).toHaveText([/of 2M\stokens/, /of 1,000\srequests/]);
  await expect(rows.locator(".belief b")).toHaveText([/^2,000,000 tokens/, /^1,000 requests/]);
  await expect(rows.locator(".belief small")).toHaveText([/headers/, /headers/]);
  await expect(rows.first().getByText("Binds")).toBeHidden();

  await app.live.getByLabel("SDK retries").check();
  await expect(rows.locator("canvas:visible")).toHaveCount(2);
  await expect(page.locator("#limits h3.belief")).toBeHidden();
});

test.describe("marks", () => {
  test.use({ hasTouch: true });

  test("are explained by keyboard, by pointer and by touch", async ({ app, page }) => {
    await app.open("#sim?mode=aimd&story=free&events=5:outage:40");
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

  test("that lie on each other are reached by clicking, and let go as they scroll on", async ({
    app,
    page,
  }) => {
    await app.open("#sim?story=free&events=200:quota:4000,200:demand:900");
    await app.runLiveTo(205);
    const [chart, tooltip] = [page.locator("#live-chart"), page.getByRole("tooltip")];
    const { width } = await chart.boundingBox();
    const end = Math.max(300, await app.liveSecond());
    const position = { x: 46 + ((width - 66) * (500 - end)) / 300, y: 8 };
    await chart.hover({ position });
    await expect(tooltip).toContainText(/quota is now 4,000.*1 of 2 here/s);
    await chart.click({ position });
    await expect(tooltip).toContainText(/Demand is now 1,800.*2 of 2 here/s);

    await page.locator("#play").evaluate(async (play) => {
      play.click();
      while (!document.querySelector("#tooltip").hidden) await new Promise(requestAnimationFrame);
      play.click();
    });
    expect(await app.liveSecond()).toBeLessThan(500);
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

import { expect, test, violations } from "./fixtures.js";

/** Brings every panel, note and kind of error into view. */
async function showEverything(app, page) {
  await app.open("#sim?mode=learner&preset=github&n=0&o.burst=3&events=9:outage:5&length=120");
  for (const summary of await page.locator("summary").all()) await summary.click();
  await app.press("Tune");
  await expect(page.locator("#tuned")).toBeVisible();
  await app.enter("MaxWait", "-1");
  await app.press("Import");
  await app.press("Two quotas");
  await expect(page.locator("#response dl")).toBeVisible();
  await app.press("Quota drop");
  await app.runLiveTo(20);
  await page.locator("#live-chart").press("Home");
  await expect(page.getByRole("tooltip")).toBeVisible();
}

/** What only a case has, and a response that cannot be read. */
async function showCase(app, page) {
  await app.open("#sim?case=interactive");
  await app.field("The response").fill("no response");
  await expect(page.locator("#response .problem")).toBeVisible();
  await app.runLiveTo(20);
}

for (const width of [1360, 375]) {
  test(`at ${width} px, light and dark pass axe and fit the screen`, async ({ app, page }) => {
    await page.setViewportSize({ width, height: 800 });
    for (const show of [showEverything, showCase]) {
      await show(app, page);
      for (const colorScheme of ["dark", "light"]) {
        await page.emulateMedia({ colorScheme });
        await app.settled();
        expect(await violations(page), colorScheme).toEqual([]);
        expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
      }
    }
  });
}

test.describe("on a dense screen", () => {
  test.use({ deviceScaleFactor: 2.5 });

  test("a chart has a pixel for each of the screen's", async ({ app }) => {
    const ratio = (canvas) => canvas.width / canvas.getBoundingClientRect().width;
    expect(await app.race.locator("#race-chart").evaluate(ratio)).toBeCloseTo(2.5, 2);
    expect(await app.live.locator("#live-chart").evaluate(ratio)).toBeCloseTo(2.5, 2);
  });
});

test("the keyboard alone reaches the providers, the race, its sliders and the cases", async ({
  app,
  page,
}) => {
  const tabTo = async (target) => {
    for (let stops = 0; !(await target.evaluate((el) => el === document.activeElement)); stops++) {
      expect(stops).toBeLessThan(10);
      await page.keyboard.press("Tab");
    }
  };
  await tabTo(page.getByRole("radio", { name: "A made-up API" }));
  await page.keyboard.press("ArrowRight");
  await expect(app.field("Hidden quota")).toHaveValue("1000000");
  await tabTo(page.getByRole("button", { name: "Run the race" }));
  await page.keyboard.press("Enter");
  await expect(page.locator("#verdict")).toContainText("Racing");
  await tabTo(app.race.getByRole("slider", { name: "Instances" }));
  await page.keyboard.press("ArrowRight");
  await expect(app.exported).toContainText("instance_count=3");
  await tabTo(page.getByRole("link", { name: "Two limits at once" }));
  await page.keyboard.press("Enter");
  await expect(page.locator("#case")).toBeInViewport();
});

test("a first visit fetches at most 450 kB gzipped", async ({ app, site }) => {
  site.forgetServed();
  await app.open();
  expect(site.gzippedBytesServed()).toBeGreaterThan(100_000);
  expect(site.gzippedBytesServed()).toBeLessThanOrEqual(450_000);
});

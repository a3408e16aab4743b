import { expect, quotapace, test } from "./fixtures.js";

const tableOf = (text) =>
  text
    .split("\n\n")[0]
    .split("\n")
    .slice(1)
    .map((line) => line.trim().split(/ {2,}/));

test("the finished race shows on arrival, with one winner", async ({ app, page }) => {
  expect(await app.results()).toEqual(tableOf(quotapace("race")));
  expect(quotapace("race")).toContain(await page.locator("#verdict").textContent());
  await expect(page.locator("#lanes .winner")).toHaveCount(1);
  await expect(page.locator("#result tr.winner th")).toHaveText("Learner");
});

test("Run the race replays it, and Show the result jumps to the table", async ({ app, page }) => {
  const bar = page.locator('.lane[data-lane="aimd"] .lane-bar i');
  const width = async () => (await bar.boundingBox()).width;
  const finalWidth = await width();
  await app.press("Run the race");
  await expect(page.locator("#verdict")).toContainText("Racing");
  const early = await width();
  expect(early).toBeLessThan(finalWidth);
  await expect.poll(width).toBeGreaterThan(early);

  await app.press("Show the result");
  await expect(page.locator("#result")).toBeInViewport();
  await expect(page.locator("#result")).toBeFocused();
  await expect.poll(width).toBe(finalWidth);
});

test("the race follows a slider that is still held", async ({ app, page }) => {
  for (const name of ["Instances", "Hidden quota", "Demand per instance"]) {
    const before = await app.results();
    await app.drag(name, 0.7, app.race);
    await expect.poll(() => app.results()).not.toEqual(before);
    await page.mouse.up();
    const value = await app.race.getByRole("slider", { name }).inputValue();
    await expect(app.field(name, app.live)).toHaveValue(value);
  }
});

test("the sliders stay in place, whatever the verdict says", async ({ app }) => {
  const places = [];
  for (const query of ["", "n=16&q=600", "n=1&story=free", "n=1&q=1500", "n=16&q=9000&d=5000"]) {
    await app.open(`#sim?${query}`);
    places.push((await app.race.getByRole("slider").first().boundingBox()).y);
  }
  expect(Math.max(...places) - Math.min(...places)).toBeLessThan(1);
});

test("a copied link reopens the same race, here and in the CLI", async ({ app }) => {
  await app.race.getByLabel("Story", { exact: true }).selectOption("cut");
  await app.enter("Instances", "37");
  await app.enter("Seed", "18446744073709551615");
  await app.live.getByLabel("AIMD").check();
  await app.enter("IncreaseStep", "600");
  await app.live.getByLabel("CUBIC").check();
  const [results, link] = [await app.results(), await app.copied("Copy link")];
  expect(results.at(-1)[0]).toBe("Your settings");

  await app.open(new URL(link).hash);
  expect(await app.results()).toEqual(results);
  await expect(app.live.getByLabel("CUBIC")).toBeChecked();
  expect(tableOf(quotapace("race", "--link", link))).toEqual(results);
  const csv = await app.downloaded("Save CSV");
  expect(csv.toString()).toBe(quotapace("race", "--link", link, "--csv"));
});

test("a broken link is explained, and its good parts apply", async ({ app, page }) => {
  await app.open("#sim?n=9999&q=1800&story=<img src=x onerror=alert(1)>");
  const problems = page.locator("#link-problems");
  await expect(problems).toContainText(
    'instances is "9999", but must be a whole number from 1 to 200',
  );
  await expect(problems).toContainText("<img src=x");
  await expect(app.field("Hidden quota")).toHaveValue("1800");
  await app.press("Dismiss");
  await expect(problems).toBeHidden();
});

test("an absurd number is refused, and the race stays", async ({ app }) => {
  const before = await app.results();
  await app.enter("Demand per instance", "900000000");
  await expect(app.race.getByRole("alert")).toContainText("must be at most 50,000");
  expect(await app.results()).toEqual(before);
});

test("a long race shows progress while the page goes on working", async ({ app, page }) => {
  await page.goto(`${app.site.url}#sim?n=200&d=5000&length=7200`);
  await expect(page.locator("#race-progress")).toBeVisible();
  await app.enter("Instances", "1");
  await expect(page.locator("#race-progress")).toBeHidden();
  expect(await app.exportAs("appsettings.json")).toContain('"InstanceCount": 1,');
});

test("settings outlive a jump to a section, a reload and a guide's link", async ({ app, page }) => {
  await app.enter("Hidden quota", "4200");
  await expect(page).toHaveURL(/q=4200/);
  await page.getByRole("link", { name: "Guide" }).click();
  await page.reload();
  await expect(app.field("Hidden quota")).toHaveValue("4200");

  await page.getByRole("link", { name: "with shares by demand" }).click();
  await expect(app.field("Instances")).toHaveValue("8");
  await expect(page.locator("#verdict")).toBeInViewport();
  await page.goBack();
  await expect(app.field("Hidden quota")).toHaveValue("4200");
  await expect(page.locator("#guide")).toBeInViewport();
});

test("Back after a section link stays on the page, with the latest settings", async ({
  app,
  page,
}) => {
  await page.getByRole("link", { name: "Export" }).click();
  await page.goBack();
  await expect(page.locator("#verdict")).toBeInViewport();
  await page.goForward();
  await expect.poll(async () => (await app.options.boundingBox()).y).toBeLessThan(17);

  await app.enter("QueueLimit", "77");
  await expect(page).toHaveURL(/queueLimit=77/);
  await page.goBack();
  await expect(page.locator("#verdict")).toBeInViewport();
  await expect(page).toHaveURL(/queueLimit=77/);
  await expect(app.field("QueueLimit")).toHaveValue("77");
});

test("an address that names a section opens at it", async ({ app, page }) => {
  for (const width of [1360, 375]) {
    await page.setViewportSize({ width, height: 667 });
    await app.open("#guide");
    await expect.poll(async () => (await page.locator("#guide").boundingBox()).y).toBeLessThan(40);
  }
});

test("a reload says that the request log must be opened again", async ({ app, page }) => {
  await app.openTool("My traffic");
  const log = { name: "log.csv", mimeType: "text/csv", buffer: Buffer.from("time\n0\n9\n") };
  await page.locator("#my-traffic [type=file]").setInputFiles(log);
  await expect(app.field("Costs")).toBeDisabled();
  await expect(app.field("Costs")).toHaveAccessibleDescription(/request log gives the traffic/);
  await expect(page).toHaveURL(/#sim/);
  await page.reload();
  await expect(page.locator("#link-problems")).toContainText("Open the log once more");
});

for (const file of ["wasm", "js"]) {
  test(`a .${file} file that does not arrive is reported`, async ({ page, site }) => {
    await page.route(`**/*.${file}`, (route) => route.abort());
    await page.goto(site.url);
    await expect(page.locator("#verdict")).toHaveText("The simulator could not be loaded.");
    await expect(page.locator("#not-loaded")).toBeVisible();
  });
}

test("a saved chart has its caption underneath", async ({ app, page }) => {
  const heightOfPng = (await app.downloaded("Save image", app.race)).readUInt32BE(20);
  const chartHeight = await page.locator("#race-chart").evaluate((canvas) => canvas.height);
  expect(heightOfPng).toBeGreaterThan(chartHeight + 30);
});

test("every link in the guide opens whole", async ({ app, page }) => {
  const links = await page.locator('#guide a[href^="#sim"]').all();
  expect(links.length).toBeGreaterThan(4);
  for (const link of links) {
    await link.click();
    await app.settled();
    await expect(page.locator("#link-problems")).toBeHidden();
  }
});

test("the verdict leads to the winner's live run", async ({ app, page }) => {
  const winner = await page.locator("#lanes .winner .lane-name b").textContent();
  await app.press("Watch it work");
  await expect(app.live.getByLabel(winner)).toBeChecked();
  await expect(page.locator("#live-chart")).toBeInViewport();
});

test("a provider is one click away, and a language model's has its SDK's lane", async ({ app }) => {
  await app.race.getByRole("radio", { name: "Anthropic" }).check();
  const results = await app.results();
  expect(results).toEqual(tableOf(quotapace("race", "--preset", "anthropic")));
  expect(results[1][0]).toBe("SDK retries");
  await app.race.getByRole("link", { name: "How Anthropic is modelled" }).click();
  await expect(app.race.locator("#preset-notes")).toBeInViewport();
});

test("each case opens by its short link, as the CLI races it, and can be left", async ({
  app,
  page,
}) => {
  const links = await page.locator("#cases a").all();
  expect(links).toHaveLength(5);
  for (const link of links) {
    const fragment = await link.getAttribute("href");
    await link.click();
    await expect(page.locator("#case")).toContainText(await link.textContent());
    expect(await app.results()).toEqual(tableOf(quotapace("race", "--link", fragment)));
    expect(await app.copied("Copy link")).toBe(app.site.url + fragment);
  }
  await page.getByRole("link", { name: "Leave the case" }).click();
  await expect(page.locator("#case")).toBeHidden();
  expect(await app.results()).toEqual(tableOf(quotapace("race")));
});

test("a preset's sliders cover its quota, and its figures fit their fields", async ({ app }) => {
  await app.open("#sim?preset=anthropic");
  await expect(app.race.getByRole("slider", { name: "Hidden quota" })).toHaveValue("2000000");
  const clipped = (field) => field.scrollWidth > field.clientWidth;
  expect(await app.field("Hidden quota").evaluate(clipped)).toBe(false);
});

import { expect, test } from "./fixtures.js";

const file = (name, buffer) => ({ name, mimeType: "application/json", buffer });

test.beforeEach(({ app }) => app.exportAs("appsettings.json"));

test("the form has only what the controller uses, and what is set", async ({ app, page }) => {
  const own = ["DecreaseCooldown", "IncreaseStep", "Beta"];
  const shown = async (controller) => {
    await app.options.getByLabel("Controller").selectOption(controller);
    await app.settled();
    return Promise.all(own.map((name) => app.field(name).isVisible()));
  };
  expect(await shown("Learner")).toEqual([false, false, false]);
  await expect(page.getByRole("heading", { name: "For AIMD" })).toBeHidden();
  expect(await shown("Cubic")).toEqual([true, false, true]);
  expect(await shown("Aimd")).toEqual([true, true, false]);
  await app.enter("IncreaseStep", "600");
  expect(await shown("Learner")).toEqual([false, true, false]);
  await expect(app.field("IncreaseStep")).toHaveAccessibleDescription(/Learner does not use this/);
});

test("the export is the winner, named api, until the user chooses", async ({ app, page }) => {
  const controller = async () =>
    JSON.parse(await app.copied("Copy appsettings.json")).AdaptiveRateLimiting.Limiters.api
      .Controller;
  await expect(page.locator("#export-lane")).toHaveText(
    "This is “Learner”, the winner of the race.",
  );
  expect(await controller()).toBe("Learner");
  await app.options.getByLabel("Controller").selectOption("Cubic");
  expect(await controller()).toBe("Cubic");
  await app.press("Export the winner");
  expect(await controller()).toBe("Learner");

  await app.options.getByLabel("Rust").check();
  expect(await app.copied("Copy Rust")).toContain('"api"');
  await app.options.getByLabel("C#").check();
  expect(await app.copied("Copy C#")).toContain('AddAdaptiveRateLimiter("api"');
  await expect(page.locator("#export-lane")).toContainText("lacks the Learner");
});

test("half-typed text reaches nothing, and whole text is read as it was meant", async ({
  app,
  page,
}) => {
  const before = await app.exported.textContent();
  for (const [name, start, rest, key, exported] of [
    ["MaxWait", "00:00:4", "5", "Enter", '"MaxWait": "00:00:45"'],
    ["QueueLimit", "1", ",000", "Tab", '"QueueLimit": 1000'],
  ]) {
    const untouched = await app.exported.textContent();
    await app.field(name).fill(start);
    await page.waitForTimeout(600);
    expect(await app.exported.textContent()).toBe(untouched);
    await page.keyboard.type(rest);
    await page.keyboard.press(key);
    await expect(app.exported).toContainText(exported);
  }
  await app.field("QueueLimit").fill("3");
  await page.keyboard.press("Escape");
  await expect(app.field("QueueLimit")).toHaveValue("1000");

  await app.field("Burst").fill("2s");
  expect(await app.copied("Copy appsettings.json")).toContain('"Burst": "00:00:02"');
  await app.press("Reset all");
  await expect(app.exported).toHaveText(before);
});

test("an invalid option shows the core's error, and the last valid run goes on", async ({
  app,
}) => {
  await app.open("#sim?mode=aimd");
  await app.runLiveTo(10);
  const before = await app.results();
  await app.enter("DecreaseFactor", "1.5");
  await expect(app.field("DecreaseFactor")).toHaveAccessibleDescription(
    /Aimd:DecreaseFactor is 1.5, but must be above 0 and below 1/,
  );
  await expect(app.field("DecreaseFactor")).toHaveValue("1.5");
  expect(await app.results()).toEqual(before);
  expect(await app.liveSecond()).toBeGreaterThanOrEqual(10);
  await expect(app.options.getByText("A field has an error")).toHaveClass(/problem/);

  await app.press("Reset DecreaseFactor");
  await expect(app.field("DecreaseFactor")).toHaveValue("0.7");
  await expect(app.options.getByRole("alert")).toHaveCount(0);
});

test("an export imports to equal options, pasted or opened", async ({ app, page }) => {
  await app.open("#sim?mode=cubic&n=5&o.maxWait=86400&o.burst=0.25&o.cubic.beta=0.8&name=graph");
  const exported = await app.exported.textContent();
  await expect(page.locator(".control.changed")).toHaveCount(3);

  await app.open();
  await app.exportAs("appsettings.json");
  await app.openTool("Import");
  await page.getByLabel("Paste the file here").fill(exported);
  await app.press("Import");
  await expect(app.exported).toHaveText(exported);

  await app.press("Reset all");
  await expect(app.exported).not.toContainText("Beta");
  const utf16 = Buffer.from(`\ufeff// saved by PowerShell\r\n${exported}`, "utf16le");
  await page.locator("#import-file").setInputFiles(file("appsettings.json", utf16));
  await expect(app.exported).toHaveText(exported);
});

test("a bad or oversized file is explained, and changes nothing", async ({ app, page }) => {
  await app.enter("QueueLimit", "77");
  await app.openTool("Import");
  for (const [content, cause] of [
    ['{"AdaptiveRateLimiting:Limiters:api": {"MaxWait": 100}}', 'MaxWait is "100"'],
    ["{\n  oops", "line 2"],
    [" ".repeat(2 ** 21), "too large"],
  ]) {
    await page.locator("#import-file").setInputFiles(file("a.json", Buffer.from(content)));
    await expect(page.locator("#import-report")).toContainText(cause);
    await expect(app.exported).toContainText('"QueueLimit": 77');
  }
});

test("a limiter's name stays text", async ({ app, page }) => {
  const name = '"><img src=x onerror=alert(1)>';
  await app.enter("Limiter name", name);
  const limiters = JSON.parse(await app.exported.textContent()).AdaptiveRateLimiting.Limiters;
  expect(Object.keys(limiters)).toEqual([name]);
  await app.open(new URL(await app.copied("Copy link")).hash);
  await expect(app.field("Limiter name")).toHaveValue(name);
  await expect(page.locator("img")).toHaveCount(0);
});

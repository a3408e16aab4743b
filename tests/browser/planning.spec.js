import { expect, quotapace, test } from "./fixtures.js";

test("the tuner can be cancelled, and refuses a bad goal", async ({ app, page }) => {
  // A search that is far from over when the click comes.
  await app.open("#sim?n=16&length=1800");
  await app.openTool("Tune for me");
  await app.press("Tune");
  await expect.poll(() => page.workers().length).toBeGreaterThan(0);
  await app.press("Cancel");
  await expect.poll(() => page.workers().length).toBe(0);
  await expect(page.locator("#tuned")).toBeHidden();

  await page.getByLabel("p95 wait under").fill("soon");
  await app.press("Tune");
  await expect(page.locator("#goal").getByRole("alert")).toContainText('"soon"');
});

test("a backlog says when each mode is done", async ({ app, page }) => {
  await app.openTool("My traffic");
  await app.enter("Backlog", "15250");
  await expect(page.locator('.lane[data-lane="fixed"]')).toContainText(/done in 10 min/);
});

test("events can be added, moved and removed, and stay in the link", async ({ app, page }) => {
  await app.openTool("My story");
  await app.press("Edit the story’s own events");
  await app.press("Add an event");
  const rows = page.locator("#events li");
  await expect(rows).toHaveCount(2);
  await rows.nth(1).getByLabel("What happens").selectOption("outage");
  await rows.nth(1).getByLabel("Move").fill("700");
  expect(await app.copied("Copy link")).toContain(
    "story=free&events=300:quota:x0.5:60,700:outage:60",
  );
  await rows.nth(1).getByLabel("For seconds").fill("");
  await app.press("Remove", rows.first());
  await expect(rows.getByRole("alert")).toContainText("a length in seconds");
  expect(await app.copied("Copy link")).toContain("events=700:outage:60");
});

test("the spread over seeds is the CLI's", async ({ app, page }) => {
  await page.getByLabel("Show the spread over seeds").check();
  await expect(page.locator("#result-note")).toContainText("Medians of 21 seeds");
  await expect(page.locator("#result td small").first()).toContainText("–");
  expect((await app.downloaded("Save CSV")).toString()).toBe(
    quotapace("race", "--seeds=21", "--csv"),
  );
});

import { readFileSync, writeFileSync } from "node:fs";
import { expect, quotapace, test } from "./fixtures.js";

/** Five minutes of about three requests a second, as a spreadsheet might save them. */
const LOG = [
  "Request log",
  "Time;Cost;Instance;<b>Note</b>",
  ...Array.from({ length: 900 }, (_, row) => {
    const time = new Date(Date.UTC(2027, 0, 15) + row * 333).toISOString();
    return `${time};1;web-${row % 3};x`;
  }),
].join("\r\n");

const csv = (name, text) => ({ name, mimeType: "text/csv", buffer: Buffer.from(text) });

test("preset, trace, tune, apply and export agree with the CLI", async ({ app, page }, info) => {
  await app.openTool("My API");
  await page.getByLabel("Provider").selectOption("shopify");
  await expect(page.locator("#preset-notes")).toContainText("Published");
  await expect(page.getByLabel("Kind of limit")).toHaveValue("bucket");

  await app.openTool("My traffic");
  await page.locator("#trace-file").setInputFiles(csv("<i>log</i>.csv", LOG));
  await expect(page.locator("#trace-loaded")).toContainText(/<i>log<\/i>\.csv.*900/);
  await expect(page.locator("#trace-loaded :is(i, b)")).toHaveCount(0);
  const link = await app.copied("Copy link");
  await expect(page.locator("#toast")).toContainText("does not carry");

  await app.openTool("Tune for me");
  await page.getByLabel("Throttled calls under").fill("2");
  await page.getByLabel("Only what the .NET library accepts").check();
  await app.press("Tune");
  await expect(page.locator("#tuned-sentence")).toContainText("fresh seeds", { timeout: 100_000 });
  expect(
    (await app.downloaded("Save image", page.locator("#tuned"))).toString("latin1", 1, 4),
  ).toBe("PNG");
  await app.press("Apply the pick");
  await app.settled();

  const [trace, out] = [info.outputPath("log.csv"), info.outputPath("appsettings.json")];
  writeFileSync(trace, LOG);
  quotapace(
    "tune",
    "--link",
    link,
    "--trace",
    trace,
    "--max-throttled=2",
    "--dotnet",
    "--out",
    out,
  );
  expect(JSON.parse(await app.exported.textContent())).toEqual(
    JSON.parse(readFileSync(out, "utf8")),
  );
});

test("a dropped log is read, and a bad one names its row and keeps the good one", async ({
  app,
  page,
}) => {
  const dataTransfer = await page.evaluateHandle((log) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([log], "dropped.csv"));
    return transfer;
  }, LOG);
  await page.locator("h1").dispatchEvent("drop", { dataTransfer });
  await expect(page.locator("#trace-loaded")).toContainText("dropped.csv");
  const results = await app.results();

  await page.locator("#trace-file").setInputFiles(csv("bad.csv", "time\n1\n2\nsoon\n"));
  await expect(page.locator("#trace-error")).toContainText(/row 4.*soon/);
  expect(await app.results()).toEqual(results);
  await app.press("Remove the log");
  await expect.poll(() => app.results()).not.toEqual(results);
});

test("the tuner can be cancelled, and refuses a bad goal", async ({ app, page }) => {
  await app.open("#sim?n=8");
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
  await expect(page.locator('.lane[data-lane="fixed"]')).toContainText(/done at 10:0\d/);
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
  await app.press("Remove", rows.first());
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

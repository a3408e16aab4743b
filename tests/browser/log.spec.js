import { readFileSync, writeFileSync } from "node:fs";
import { expect, quotapace, test, violations } from "./fixtures.js";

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

async function drop(page, name, text) {
  const dataTransfer = await page.evaluateHandle(
    ([name, text]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], name));
      return transfer;
    },
    [name, text],
  );
  await page.locator("h1").dispatchEvent("drop", { dataTransfer });
}

/** One of the facts about the log that is replayed. */
const fact = (page, label) => page.locator(`#trace-loaded dt:text-is("${label}") + dd`);

/** JSON Lines in which neither the time nor the cost is clear. */
const IN_DOUBT = Array.from({ length: 10 }, (_, row) =>
  JSON.stringify({
    queued_at: 1_800_000_000 + row,
    sent_at: 1_800_000_000 + row * 10,
    "<b>kind</b>": row < 4 ? "<i>a</i>" : "b",
    used: { read_units: 2, write_units: 30 },
  }),
).join("\n");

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
  await expect(page.locator("#tuned-sentence")).toContainText("fresh seeds");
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
  expect(JSON.parse(await app.exportAs("appsettings.json"))).toEqual(
    JSON.parse(readFileSync(out, "utf8")),
  );
});

test("a dropped log is read, and a bad one names its row and keeps the good one", async ({
  app,
  page,
}) => {
  await drop(page, "dropped.csv", LOG);
  await expect(page.locator("#trace-loaded")).toContainText("dropped.csv");
  const results = await app.results();

  await page.locator("#trace-file").setInputFiles(csv("bad.csv", "time\n1\n2\nsoon\n"));
  await expect(page.locator("#trace-error")).toContainText(/row 4.*soon/);
  expect(await app.results()).toEqual(results);
  await app.press("Remove the log");
  await expect.poll(() => app.results()).not.toEqual(results);
  await expect(page.locator("#trace-error")).toBeHidden();
  await expect(page.locator("#trace-file")).toBeFocused();
});

test("the picker asks where there is doubt, and is answered by keyboard", async ({ app, page }) => {
  const random = await app.results();
  await drop(page, "calls.json", IN_DOUBT);
  const question = page.locator("#trace-question");
  await expect(question).toContainText('"queued_at" or "sent_at"');
  expect(await app.results()).toEqual(random);

  await page.getByLabel("Time column").focus();
  await page.keyboard.type("sent");
  await expect(question).toContainText('"used.read_units" or "used.write_units"');
  await expect(page.getByLabel("Time column")).toBeFocused();
  expect(await violations(page, "#my-traffic")).toEqual([]);

  await page.getByRole("checkbox", { name: "used.read_units" }).press("Space");
  await expect(fact(page, "Units")).toHaveText("20");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Space");
  await expect(fact(page, "Units")).toHaveText("320");
  await expect(question).toBeHidden();
  await expect(page.locator("#trace-loaded tbody tr").nth(1).locator("td")).toHaveText([
    "2",
    "1800000010",
    "0:10.000",
    "2 + 30 = 32",
  ]);

  await page.getByLabel("Rows to replay").selectOption("<b>kind</b> is <i>a</i>");
  await page.getByRole("checkbox", { name: "None" }).check();
  await expect(fact(page, "Units")).toHaveText("4");
  await expect(page.getByRole("checkbox", { name: "used.read_units" })).not.toBeChecked();
  await expect(page.locator(".log-card :is(i, b)")).toHaveCount(0);
  expect(await violations(page, "#my-traffic")).toEqual([]);
});

test("a dropped JSON document is imported as settings", async ({ app, page }) => {
  const limiters = '"AdaptiveRateLimiting:Limiters:api": { "MaxUnitsPerMinute": 7654 }';
  await drop(page, "appsettings.jsonc", `// Mine\n{ ${limiters} }`);
  await expect(app.exported).toContainText("7654");
  await expect(page.locator("#trace-error")).toBeHidden();
});

test("a log of several slices is read whole, in UTF-8 and UTF-16", async ({ app, page }) => {
  await app.openTool("My traffic");
  const row = (_, at) => `${at / 100},2,wéb😀${at % 2},${"x".repeat(400)}\n`;
  const text = `\ufefftime,cost,pod,note\n${Array.from({ length: 11_000 }, row).join("")}`;
  for (const encoding of ["utf8", "utf16le"]) {
    const file = { ...csv(encoding, ""), buffer: Buffer.from(text, encoding) };
    await page.locator("#trace-file").setInputFiles(file);
    await expect(fact(page, "File")).toHaveText(encoding);
    await expect(fact(page, "Units")).toHaveText("22,000");
    await expect(fact(page, "Instances")).toContainText("2, from");
  }
});

test("a reader that does not arrive is reported", async ({ page, site }) => {
  await page.context().route("**/log-reader_bg.wasm", (route) => route.abort());
  await page.goto(site.url);
  await page.locator("summary", { hasText: "My traffic" }).click();
  await expect(page.locator("#race")).toHaveAttribute("aria-busy", "false");
  const log = { name: "log.csv", mimeType: "text/csv", buffer: Buffer.from("time\n0\n9\n") };
  await page.locator("#trace-file").setInputFiles(log);
  await expect(page.locator("#trace-error")).toContainText("could not be fetched");
});

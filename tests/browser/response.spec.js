import { writeFileSync } from "node:fs";
import { expect, quotapace, test } from "./fixtures.js";

test("each example is read as `quotapace explain` reads it", async ({ app, page }, info) => {
  const samples = await page.locator("[data-sample]").all();
  const verdicts = [];
  for (const sample of samples) {
    await sample.click();
    writeFileSync(info.outputPath("response"), await app.field("The response").inputValue());
    const provider = await page.getByLabel("It comes from").inputValue();
    const said = quotapace("explain", info.outputPath("response"), "--provider", provider);
    const lines = said.trim().split("\n");
    const cells = lines.flatMap((line) => line.match(/^(\w+): +(.*)/).slice(1));
    await expect(page.locator("#response dl > *")).toHaveText(cells);
    verdicts.push(cells[1].split(".")[0]);
  }
  expect(verdicts).toEqual(["accepted", "throttled", "exhausted"]);
});

test("it offers every provider that the CLI has", async ({ app }) => {
  const options = await app.page.locator("#response-provider option").all();
  const names = await Promise.all(options.map((option) => option.getAttribute("value")));
  expect(() => quotapace("explain", "--provider", "?")).toThrow(`one of ${names.join(", ")}\n`);
});

test("a response stays text, and what is none is refused with the cause", async ({ app, page }) => {
  const [field, outcome] = [app.field("The response"), page.locator("#response .outcome")];
  await field.fill('HTTP/2 200\nRateLimit: "<img src=x>";r=3;t=9');
  await expect(outcome).toContainText("3 left, more in 9 s (<img src=x>)");
  await field.fill("<img src=x>");
  await expect(outcome).toContainText(/expected a status line.*<img src=x>/);
  await expect(page.locator("img")).toHaveCount(0);
  await field.fill("");
  await expect(outcome.locator(".hint")).toBeVisible();
});

test("a reader that does not arrive is reported, and tried again", async ({ page, site }) => {
  await page.route("**/text-reader_bg.wasm", (route) => route.abort(), { times: 1 });
  await page.goto(site.url);
  await expect(page.locator("#race")).toHaveAttribute("aria-busy", "false");
  await page.getByRole("button", { name: "Two quotas" }).click();
  await expect(page.locator("#response .problem")).toContainText("did not arrive");
  await page.getByRole("button", { name: "Two quotas" }).click();
  await expect(page.locator("#response dl")).toContainText("accepted");
});

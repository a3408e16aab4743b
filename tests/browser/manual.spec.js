// The manual as part of the site. It is served from a sub-path, so a link from the root would fail.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { expect, test, violations } from "./fixtures.js";

const ROOT = new URL("../../", import.meta.url);
const PAGES = readdirSync(new URL("docs", ROOT))
  .filter((name) => name.endsWith(".md") && name !== "SUMMARY.md")
  .map((name) => `docs/${name.replace(/md$/, "html")}`);

/** Visits the whole site. Gives every address that it names, and every one that exists. */
async function crawl(app) {
  const { page, site } = app;
  const [named, existing] = [new Set(), new Set()];
  for (const path of ["", "docs/", ...PAGES]) {
    expect((await page.goto(site.url + path)).status(), path).toBe(200);
    // Some of the page's links are its module's, which a visit elsewhere would also cut off.
    if (path === "") await app.settled();
    const { links, ids } = await page.evaluate(() => ({
      links: [...document.querySelectorAll("a[href]")].map((link) => link.href),
      ids: [...document.querySelectorAll("[id]")].map((element) => element.id),
    }));
    for (const link of links) named.add(link);
    for (const anchor of ["", ...ids.map((id) => `#${id}`)]) existing.add(site.url + path + anchor);
  }
  return { named: [...named], existing };
}

test("no link, anchor or race is broken, in the site or the README", async ({ app, page }) => {
  const { url } = app.site;
  const { named, existing } = await crawl(app);
  const inSite = named.filter((link) => link.startsWith(new URL(url).origin));
  expect(inSite.length).toBeGreaterThan(100);
  expect(inSite.filter((link) => !existing.has(link.replace(/#sim\?.*/, "")))).toEqual([]);

  const readme = readFileSync(new URL("README.md", ROOT), "utf8");
  for (const [, link] of readme.matchAll(/\]\((?!https:)(.*?)\)/g)) {
    const isPage = /^docs\/.*\.md/.test(link);
    const exists = isPage
      ? existing.has(url + link.replace(".md", ".html"))
      : existsSync(new URL(link, ROOT));
    expect(exists, link).toBe(true);
  }

  const races = named.filter((link) => link.includes("#sim?"));
  expect(races.length).toBeGreaterThan(10);
  for (const race of races) {
    await page.goto(race);
    await app.settled();
    await expect(page.locator("#link-problems"), race).toBeHidden();
  }
});

test("the page leads to the manual, and its example leads back to a race", async ({
  app,
  page,
}) => {
  await page.getByRole("link", { name: "Docs", exact: true }).click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Quick start");
  expect(await app.copied("Copy")).toBe("cargo install --locked --path crates/cli\n");
  await page.getByRole("link", { name: "Open as a race" }).click();
  await expect(app.field("Instances")).toHaveValue("1");
});

test("search finds a section, by keyboard", async ({ app, page }) => {
  await page.goto(`${app.site.url}docs/`);
  await page.keyboard.press("/");
  await page.keyboard.type("cron jobs");
  await expect(page.getByRole("status")).toContainText("for 'cron jobs'");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { name: "Run cron jobs" })).toBeInViewport();
});

test("a phone opens the contents with a button", async ({ app, page }) => {
  await page.setViewportSize({ width: 375, height: 800 });
  await page.goto(`${app.site.url}docs/`);
  const options = page.getByRole("link", { name: "Options", exact: true });
  await expect(options).toBeHidden();
  await app.press("Contents");
  await options.click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Options");
});

// Colours differ by the theme and the layout by the width, so two rounds meet both of each.
for (const [colorScheme, width] of [
  ["light", 1360],
  ["dark", 375],
]) {
  test(`${colorScheme} at ${width} px, the manual passes axe and fits`, async ({ app, page }) => {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    for (const path of [...PAGES, "docs/?search=pause"]) {
      await page.goto(app.site.url + path);
      if (path.includes("search")) await expect(page.getByRole("status")).toContainText("pause");
      expect(await violations(page), path).toEqual([]);
      expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBe(width);
    }
  });
}

import { expect, test } from "./fixtures.js";

test.use({ viewport: { width: 375, height: 667 }, hasTouch: true, isMobile: true });

test("the verdict, every lane and the sliders are in view together", async ({ app, page }) => {
  const lanes = await page.locator("#lanes li").all();
  const together = [
    page.locator("#verdict"),
    ...lanes,
    ...(await app.race.getByRole("slider").all()),
  ];
  for (const part of together.slice(0, -1)) await expect(part).toBeInViewport({ ratio: 1 });
  await app.press("Run the race");
  await expect.poll(() => page.evaluate(() => scrollY)).toBeGreaterThan(100);
  for (const part of together) await expect(part).toBeInViewport({ ratio: 1 });

  await app.press("Show the result");
  for (const name of ["Units/min", "Throttled", "Of calls", "Quota used"]) {
    await expect(page.getByRole("columnheader", { name })).toBeInViewport({ ratio: 1 });
  }
});

test("every lane's bar has the same room, whatever a case adds", async ({ app, page }) => {
  await app.open("#sim?case=interactive");
  const tracks = page.locator("#lanes .lane-bar .track");
  const widths = await tracks.evaluateAll((all) => all.map((track) => track.clientWidth));
  expect(new Set(widths).size).toBe(1);
  await app.open("#sim?provider=discord");
  await expect(page.getByRole("radio", { name: "Discord" })).toBeInViewport({ ratio: 0.99 });
});

for (const [section, name, fragment] of [
  ["race", "Instances", "#sim?q=600"],
  ["race", "Hidden quota", "#sim?n=1&o.burst=3&q=600"],
  ["live", "Hidden quota", "#sim?n=3&q=600"],
]) {
  test(`nothing moves under a finger on ${name} in the ${section}`, async ({ app, page }) => {
    await app.open(fragment);
    const slider = app[section].getByRole("slider", { name });
    await slider.evaluate((el) => el.scrollIntoView({ block: "nearest" }));
    const box = await slider.boundingBox();
    const finger = await page.context().newCDPSession(page);
    const touch = (type, part) => {
      const point = { x: box.x + 8 + (box.width - 16) * part, y: box.y + box.height / 2 };
      return finger.send("Input.dispatchTouchEvent", { type, touchPoints: [point] });
    };
    await touch("touchStart", Number(name === "Instances") / 15);
    const verdicts = new Set();
    for (const step of [2, 4, 6, 8, 10, 12, 9, 5, 1, 0]) {
      await touch("touchMove", step / 12);
      await app.settled();
      verdicts.add(await page.locator("#verdict").textContent());
      expect(Math.abs((await slider.boundingBox()).y - box.y)).toBeLessThan(1);
    }
    expect(verdicts.size).toBeGreaterThan(3);
  });
}

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

/** Repeats `step` until `condition` holds. */
export async function until(condition, step = () => {}) {
  for (const deadline = Date.now() + 30_000; !condition(); await sleep(10)) {
    assert.ok(Date.now() < deadline, `it never happened: ${condition}`);
    step();
  }
}

/** The calls that wait, and those in flight. */
export function load(limiter) {
  const { queued, inFlight } = limiter.status();
  return [queued, inFlight];
}

/** @import { Desk } from "./desk.js" */
import { load } from "./module.js";

/**
 * The 429 that stops an SDK's timer while its call stays in the queue. Before a retry the SDK
 * cancels the body and awaits that, so that is where it waits. With no retry left it reads the body.
 * @param {Desk} desk
 * @param {number} call
 * @param {AbortSignal | null | undefined} signal From now on only its user aborts it.
 */
export function deferral(desk, call, signal) {
  const { comeBack, outOfTime } = load();
  desk.serve();
  /** @type {UnderlyingDefaultSource<Uint8Array>} */
  const source = {
    async cancel() {
      await desk.turn(call, signal).catch(() => desk.end(call));
    },
    pull(queue) {
      desk.end(call);
      queue.enqueue(new TextEncoder().encode(outOfTime));
      queue.close();
    },
  };
  const body = new ReadableStream(source, { highWaterMark: 0 });
  return new Response(body, { status: 429, headers: [comeBack] });
}

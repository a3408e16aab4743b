// The core with its clock, its one timer and its waiting calls.
/** @import { Core } from "../wasm/core.js" */
/** @import { Logger } from "./index.js" */
import { Turn } from "../wasm/core.js";
import { onAbort } from "./aborts.js";
import { Rejected } from "./rejected.js";

/** `setTimeout` takes anything longer for no time at all. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export class Desk {
  #origin = performance.now();
  #logger;
  /** @type {Map<number, () => void>} */
  #wakers = new Map();
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  #wakesAt = Infinity;

  /**
   * @param {Core} core
   * @param {Logger} logger
   */
  constructor(core, logger) {
    this.core = core;
    this.#logger = logger;
    this.serve();
  }

  now() {
    return performance.now() - this.#origin;
  }

  /** Follows each change to the core. The timer runs only while a call waits. */
  serve(now = this.now()) {
    const news = this.core.serve(now);
    const deadline = this.core.nextDeadline();
    if (deadline !== this.#wakesAt) {
      clearTimeout(this.#timer);
      this.#wakesAt = deadline;
      const delay = Math.min(Math.ceil(deadline - now), LONGEST_TIMER_MS);
      if (deadline < Infinity) this.#timer = setTimeout(() => this.#ring(), Math.max(delay, 0));
    }
    if (news) this.#tell(JSON.parse(news));
  }

  /**
   * Takes the call's turn, if that has come. Throws a `Rejected`.
   * @param {number} call
   */
  claim(call, now = this.now()) {
    try {
      return this.core.claim(now, call);
    } catch (json) {
      const [message, reason, retryAfter] = JSON.parse(String(json));
      throw new Rejected(message, reason, retryAfter);
    }
  }

  /**
   * Waits until the call is claimed or deferred. Throws a `Rejected`, or the signal's reason.
   * @param {number} call
   * @param {AbortSignal | null | undefined} signal
   */
  async turn(call, signal) {
    signal?.throwIfAborted();
    const turn = this.claim(call);
    if (turn !== Turn.NotYet) return turn;
    const forget = signal && onAbort(signal, () => this.#wake(call));
    await new Promise((resolve) => this.#wakers.set(call, () => resolve(undefined)));
    forget?.();
    signal?.throwIfAborted();
    return this.claim(call);
  }

  /** @param {number} call */
  end(call) {
    const now = this.now();
    this.core.end(now, call);
    this.serve(now);
  }

  #ring() {
    this.#wakesAt = NaN;
    this.serve();
  }

  /** @param {{ woken: number[], log: [keyof Logger, string][] }} news */
  #tell({ woken, log }) {
    woken.forEach((call) => this.#wake(call));
    for (const [level, text] of log) this.#logger[level]?.(text);
  }

  /** @param {number} call */
  #wake(call) {
    this.#wakers.get(call)?.();
    this.#wakers.delete(call);
  }
}

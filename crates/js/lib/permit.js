/** @import { Desk } from "./desk.js" */
/** @import * as api from "./index.js" */
import { linesOf, pairsOf } from "./headers.js";

/** @type {FinalizationRegistry<{ desk: Desk, call: number }>} */
const dropped = new FinalizationRegistry(({ desk, call }) => desk.end(call));

/** @implements {api.Permit} */
export class Permit {
  #desk;
  #call;

  /**
   * @param {Desk} desk
   * @param {number} call
   */
  constructor(desk, call) {
    this.#desk = desk;
    this.#call = call;
    dropped.register(this, { desk, call }, this);
  }

  /** @type {api.Permit["report"]} */
  report(outcome, retryAfter) {
    this.#desk.core.report(this.#desk.now(), this.#call, String(outcome), retryAfter);
    this.release();
  }

  /** @type {api.Permit["reportResponse"]} */
  reportResponse({ status, headers }) {
    if (typeof status !== "number") throw new TypeError("the response's status must be a number");
    const lines = linesOf(pairsOf(headers));
    this.#desk.core.reportResponse(this.#desk.now(), this.#call, Date.now(), status, lines);
    this.release();
  }

  /** @type {api.Permit["settle"]} */
  settle(cost) {
    this.#desk.core.settle(this.#desk.now(), this.#call, cost);
    this.#desk.serve();
  }

  release() {
    dropped.unregister(this);
    this.#desk.end(this.#call);
  }
}

/** @import * as api from "./index.js" */

/** @implements {api.Rejected} */
export class Rejected extends Error {
  name = "Rejected";

  /**
   * @param {string} message
   * @param {api.Rejected["reason"]} reason
   * @param {number | null} retryAfter
   */
  constructor(message, reason, retryAfter) {
    super(message);
    this.reason = reason;
    this.retryAfter = retryAfter;
  }
}

// The WebAssembly is a text in the package, so that no user or bundler has a file to find or await.
import base64 from "../wasm/base64.js";
import { constants, initSync } from "../wasm/core.js";

/**
 * @typedef {object} Constants
 * @property {number} bodyLimit
 * @property {number} bodyPatienceMs
 * @property {[string, string]} comeBack
 * @property {[string, string]} lastWord
 * @property {string} outOfTime
 * @property {number} shortBody
 * @property {string[]} wishHeaders
 */

/** @type {Constants | undefined} */
let loaded;

/** Compiles the module on first use. */
export function load() {
  if (!loaded) {
    const text = atob(base64);
    const module = new Uint8Array(text.length);
    for (let index = 0; index < text.length; index++) module[index] = text.charCodeAt(index);
    initSync({ module });
    loaded = /** @type {Constants} */ (JSON.parse(constants()));
  }
  return loaded;
}

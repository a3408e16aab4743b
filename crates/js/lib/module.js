// The WebAssembly is a text in the package, so that no user or bundler has a file to find or await.
// Base64 would be shorter, but a sixth longer once gzipped.
import { constants, initSync } from "../wasm/core.js";
import hex from "../wasm/hex.js";

/**
 * @typedef {object} Constants
 * @property {number} bodyLimit
 * @property {number} bodyPatienceMs
 * @property {[string, string]} comeBack
 * @property {[string, string]} lastWord
 * @property {string} outOfTime
 * @property {number} shortBody
 * @property {number} uploadMemory
 * @property {string[]} wishHeaders
 */

/** @type {Constants | undefined} */
let loaded;

/** Compiles the module on first use. */
export function load() {
  if (!loaded) {
    const module = new Uint8Array(hex.length / 2);
    for (let at = 0; at < module.length; at++) module[at] = digit(2 * at) * 16 + digit(2 * at + 1);
    initSync({ module });
    loaded = /** @type {Constants} */ (JSON.parse(constants()));
  }
  return loaded;
}

/** @param {number} at */
function digit(at) {
  const code = hex.charCodeAt(at);
  return code <= 0x39 ? code - 0x30 : code - 0x57;
}

/** @import * as api from "./index.js" */
import { Core } from "../wasm/core.js";
import { Desk } from "./desk.js";
import { pacedFetch } from "./fetch.js";
import { load } from "./module.js";
import { Permit } from "./permit.js";

/** Among the options, a core that `fromSettings` has made. */
const MADE = Symbol();

/** @type {api.Logger} */
const WARNINGS = { warn: (message) => console.warn(`quotapace: ${message}`) };

/** @implements {api.Limiter} */
export class Limiter {
  #desk;

  /**
   * @param {string} name
   * @param {api.Options & api.Choices & { [MADE]?: Core }} [given]
   */
  constructor(name, given = {}) {
    const { provider, maxAttempts, cost, fetch, logger, [MADE]: made, ...options } = given;
    load();
    const core = made ?? Core.withOptions(text("the name", name), jsonOf(options), seed());
    if (made && Object.keys(options).length > 0) {
      throw new TypeError(`beside settings, there is no choice ${Object.keys(options)[0]}`);
    }
    core.choose(provider && text("the provider", provider), maxAttempts);
    this.#desk = new Desk(core, logger ?? WARNINGS);
    this.name = core.name();
    this.fetch = pacedFetch(this.#desk, fetch ?? globalThis.fetch, cost);
  }

  /** @type {typeof api.Limiter.fromSettings} */
  static fromSettings(settings, name, choices) {
    load();
    const variables = Object.entries(globalThis.process?.env ?? {}).flatMap((it) => it.map(String));
    const named = name === undefined ? name : text("the name", name);
    const core = Core.withSettings(named, bytesOf(settings), variables, seed());
    return new Limiter(core.name(), { ...choices, [MADE]: core });
  }

  /** @type {api.Limiter["acquire"]} */
  async acquire(ask = {}) {
    if (typeof ask !== "object")
      throw new TypeError("acquire takes an object, such as { cost: 5 }");
    const { cost = 1, priority = "normal", maxWait, signal } = ask;
    signal?.throwIfAborted();
    const desk = this.#desk;
    const call = desk.core.acquire(desk.now(), cost, String(priority), maxWait);
    try {
      desk.serve();
      await desk.turn(call, signal);
    } catch (error) {
      desk.end(call);
      throw error;
    }
    return new Permit(desk, call);
  }

  status() {
    return statusOf(JSON.parse(this.#desk.core.status(this.#desk.now())));
  }

  resume() {
    this.#desk.core.resume(this.#desk.now());
    this.#desk.serve();
  }
}

/**
 * @param {string} what
 * @param {unknown} value
 */
function text(what, value) {
  if (typeof value !== "string") throw new TypeError(`${what} must be a string`);
  return value;
}

/**
 * JSON has no infinity, and the options read it as a word.
 * @param {object} options
 */
function jsonOf(options) {
  return JSON.stringify(options, (key, value) => {
    if (typeof value === "function") throw new TypeError(`there is no choice ${key}`);
    return typeof value === "number" && !Number.isFinite(value) ? String(value) : value;
  });
}

/** @param {Uint8Array | string | object} settings */
function bytesOf(settings) {
  if (settings instanceof ArrayBuffer) return new Uint8Array(settings);
  if (ArrayBuffer.isView(settings)) return /** @type {Uint8Array} */ (settings);
  return new TextEncoder().encode(typeof settings === "string" ? settings : jsonOf(settings));
}

/**
 * @param {any} fields
 * @returns {api.Status}
 */
function statusOf({ in_flight: inFlight, paused_for: pausedFor, other_models: models, ...same }) {
  const others = Object.entries(models).map(([model, status]) => [model, statusOf(status)]);
  return { ...same, inFlight, pausedFor, otherModels: Object.fromEntries(others) };
}

function seed() {
  return Math.random() * 2 ** 32;
}

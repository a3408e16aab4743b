// One request's way: its turn, its answer, and further attempts.
/** @import { Desk } from "./desk.js" */
/** @import { Choices, Limiter } from "./index.js" */
/** @import { Outgoing } from "./outgoing.js" */
import { Step } from "../wasm/core.js";
import { Body, READ_AHEAD_BYTES } from "./body.js";
import { linesOf } from "./headers.js";
import { load } from "./module.js";
import { outgoingOf } from "./outgoing.js";
import { Rejected } from "./rejected.js";
import { remade } from "./response.js";

/** These allow no body, though a browser may give them an empty stream. */
const BODILESS = [204, 205, 304];

/**
 * @param {Desk} desk
 * @param {NonNullable<Choices["fetch"]>} send
 * @param {Choices["cost"]} cost
 * @returns {Limiter["fetch"]}
 */
export function pacedFetch(desk, send, cost) {
  return async (input, init) => {
    const outgoing = outgoingOf(input, init);
    const { url, signal, unread } = outgoing;
    signal?.throwIfAborted();
    if (unread) outgoing.init.body = new Uint8Array(await unread.arrayBuffer());
    const units = cost?.(url, outgoing.init);
    const now = desk.now();
    const call = ask(desk, now, outgoing, units);
    /** @type {Body | undefined} */
    let body;
    try {
      desk.serve(now);
      if (!desk.claim(call, now)) await desk.turn(call, signal);
      for (;;) {
        let response;
        try {
          response = await send(outgoing.input, outgoing.init);
        } catch (error) {
          const isBroken = error instanceof TypeError && !signal?.aborted;
          const resends = isBroken && desk.core.resendsBroken(desk.now(), call);
          if (resends && (await hasTurn(desk, call, signal))) continue;
          throw error;
        }
        let step = answer(desk, call, url, response, undefined);
        if (step === Step.ReadBody) {
          body = response.body ? new Body(response.body) : undefined;
          step = answer(desk, call, url, response, (await body?.readStart()) ?? new Uint8Array());
        }
        if (step !== Step.Resend || !(await hasTurn(desk, call, signal))) {
          return handOver(desk, call, response, body, step);
        }
        body?.cancel();
        body = undefined;
      }
    } catch (error) {
      desk.end(call);
      body?.cancel();
      throw error;
    }
  };
}

/**
 * @param {Desk} desk
 * @param {number} now
 * @param {Outgoing} outgoing
 * @param {number | undefined} cost
 */
function ask(desk, now, { url, init, method, signal, isStream }, cost) {
  const target = url.pathname + url.search;
  const lines = linesOf(init.headers);
  const body = isStream ? null : (init.body ?? "");
  if (init.headers.some(isWish)) init.headers = init.headers.filter((pair) => !isWish(pair));
  return desk.core.request(now, method, url.hostname, target, lines, body, cost, !!signal);
}

/** @param {[string, string]} pair */
function isWish(pair) {
  return load().wishHeaders.includes(pair[0].toLowerCase());
}

/**
 * @param {Desk} desk
 * @param {number} call
 * @param {URL} url
 * @param {Response} response
 * @param {Uint8Array | undefined} start
 */
function answer(desk, call, url, response, start) {
  const now = desk.now();
  const lines = linesOf(response.headers);
  const isRedirected = response.redirected && !hasMoved(url, new URL(response.url));
  const step = desk.core.answer(now, call, Date.now(), response.status, lines, isRedirected, start);
  desk.serve(now);
  return step;
}

/**
 * Whether a redirect only leads to another server. Any other may lead to a request's result.
 * @param {URL} from
 * @param {URL} to
 */
function hasMoved(from, to) {
  return from.origin !== to.origin && from.pathname === to.pathname && from.search === to.search;
}

/**
 * Waits to send a call again. Its last answer tells the caller more than a rejection would.
 * @param {Desk} desk
 * @param {number} call
 * @param {Outgoing["signal"]} signal
 */
async function hasTurn(desk, call, signal) {
  try {
    desk.serve();
    await desk.turn(call, signal);
    return true;
  } catch (error) {
    if (error instanceof Rejected && !signal?.aborted) return false;
    throw error;
  }
}

/**
 * @param {Desk} desk
 * @param {number} call
 * @param {Response} response
 * @param {Body | undefined} started
 * @param {Step} step
 */
function handOver(desk, call, response, started, step) {
  const header = step === Step.LastWord ? load().lastWord : undefined;
  const isPlain = !started && step === Step.Deliver;
  if (!response.body || BODILESS.includes(response.status) || (isPlain && isShort(response))) {
    desk.end(call);
    return header ? remade(response, null, header) : response;
  }
  const watch = (/** @type {Uint8Array} */ piece) => {
    desk.core.watch(desk.now(), call, piece);
    desk.serve();
  };
  const body = started ?? new Body(response.body);
  const stream = body.hold(() => desk.end(call), step === Step.Watch ? watch : undefined);
  return remade(response, stream, header);
}

/**
 * A server that states so short a length has the body ready, and has done its work.
 * @param {Response} response
 */
function isShort(response) {
  return Number(response.headers.get("content-length") ?? Infinity) <= READ_AHEAD_BYTES;
}

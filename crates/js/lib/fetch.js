// One request's way: its turn, its answer, and further attempts.
/** @import { Desk } from "./desk.js" */
/** @import { Choices, Limiter } from "./index.js" */
/** @import { Outgoing } from "./outgoing.js" */
import { mayLeadToResult, Step, Turn } from "../wasm/core.js";
import { Body } from "./body.js";
import { deferral } from "./deferral.js";
import { linesOf } from "./headers.js";
import { load } from "./module.js";
import { outgoingOf } from "./outgoing.js";
import { Rejected } from "./rejected.js";
import { remade } from "./response.js";

/** `new Response` allows these no body, though a browser may give them an empty stream. */
const BODILESS = [0, 204, 205, 304];

/**
 * @param {Desk} desk
 * @param {NonNullable<Choices["fetch"]>} send
 * @param {Choices["cost"]} cost
 * @returns {Limiter["fetch"]}
 */
export function pacedFetch(desk, send, cost) {
  return async (input, init) => {
    const outgoing = outgoingOf(input, init);
    const { url, signal, unread, upload } = outgoing;
    signal?.throwIfAborted();
    if (unread) outgoing.init.body = new Uint8Array(await unread.arrayBuffer());
    const units = cost?.(url, outgoing.init);
    const now = desk.now();
    const call = ask(desk, now, outgoing, units);
    /** @type {Body | undefined} */
    let body;
    try {
      desk.serve(now);
      /** @type {Turn | undefined} */
      let turn = desk.claim(call, now);
      if (turn === Turn.NotYet) turn = await desk.turn(call, signal);
      while (turn === Turn.Now) {
        if (upload) outgoing.init.body = upload.stream();
        let response;
        try {
          response = await send(outgoing.input, outgoing.init);
        } catch (error) {
          const isBroken = error instanceof TypeError && !signal?.aborted;
          const resends = isBroken && desk.core.resendsBroken(desk.now(), call);
          turn = resends ? await nextTurn(desk, call, outgoing) : undefined;
          if (turn === undefined) throw error;
          continue;
        }
        let step = answer(desk, call, url, response, undefined);
        if (step === Step.Done) return response;
        if (step === Step.ReadBody) {
          body = response.body ? new Body(response.body) : undefined;
          step = answer(desk, call, url, response, (await body?.readStart()) ?? new Uint8Array());
        }
        turn = step === Step.Resend ? await nextTurn(desk, call, outgoing) : undefined;
        if (turn === undefined) return handOver(desk, call, response, body, step);
        body?.cancel();
        body = undefined;
      }
      return deferral(desk, call, signal);
    } catch (error) {
      desk.end(call);
      body?.cancel();
      throw error;
    } finally {
      upload?.forget();
    }
  };
}

/**
 * @param {Desk} desk
 * @param {number} now
 * @param {Outgoing} outgoing
 * @param {number | undefined} cost
 */
function ask(desk, now, { url, init, method, signal }, cost) {
  const target = url.pathname + url.search;
  const lines = linesOf(init.headers);
  if (init.headers.some(isWish)) init.headers = init.headers.filter((pair) => !isWish(pair));
  return desk.core.request(now, method, url.hostname, target, lines, init.body, cost, !!signal);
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
  const isRedirected = response.redirected && mayLeadToResult(url.href, response.url);
  const step = desk.core.answer(now, call, Date.now(), response.status, lines, isRedirected, start);
  desk.serve(now);
  return step;
}

/**
 * Waits to send a call again. After a rejection there is no turn: its last answer tells more.
 * @param {Desk} desk
 * @param {number} call
 * @param {Outgoing} outgoing
 */
async function nextTurn(desk, call, { signal, upload }) {
  // The last attempt may still be sending it.
  const hasBody = () => !upload || upload.isKept;
  try {
    desk.serve();
    const turn = hasBody() ? await desk.turn(call, signal) : undefined;
    if (hasBody()) return turn;
  } catch (error) {
    if (!(error instanceof Rejected) || signal?.aborted) throw error;
  }
  desk.end(call);
  return undefined;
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
  if (!response.body || BODILESS.includes(response.status)) {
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

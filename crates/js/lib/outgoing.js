// A request as it was when `fetch` was called. Its caller may reuse the parts while it waits.
import { pairsOf } from "./headers.js";
import { Upload } from "./upload.js";

// Node has neither, and is slow to say so.
const { document, location } = globalThis;

/**
 * @typedef {object} Outgoing
 * @property {URL} url
 * @property {string | Request} input
 * @property {RequestInit & { headers: [string, string][], duplex?: "half" }} init
 * @property {string} method
 * @property {AbortSignal | null | undefined} signal
 * @property {Upload | undefined} upload Its body, if that is a stream.
 * @property {Request | undefined} unread Holds a body that can be read whole.
 */

/**
 * @param {string | URL | Request} input
 * @param {RequestInit | undefined} given
 * @returns {Outgoing}
 */
export function outgoingOf(input, given) {
  const request = typeof input === "object" && "url" in input ? input : undefined;
  const url = new URL(request?.url ?? String(input), document?.baseURI ?? location?.href);
  const init = /** @type {Outgoing["init"]} */ ({});
  // Its members may be inherited, as in a `Request` that stands in for it.
  for (const key in given) Reflect.set(init, key, Reflect.get(given, key));
  init.headers = pairsOf(given?.headers ?? request?.headers);
  if (init.body) init.body = copyOf(init.body);
  const hasOwnBody = request && mayHaveBody(request) && (init.body ?? null) === null;
  const unread = hasOwnBody ? unlessStream(request) : undefined;
  // A response makes a standard stream of any of Node's.
  const stream = hasOwnBody
    ? !unread && request.body
    : isStream(init.body) && new Response(init.body).body;
  if (stream) init.duplex = "half";
  return {
    url,
    input: request ?? url.href,
    init,
    method: init.method ?? request?.method ?? "GET",
    signal: init.signal === undefined ? request?.signal : init.signal,
    upload: stream ? new Upload(stream) : undefined,
    unread,
  };
}

/**
 * In Firefox a request has no `body` to look at.
 * @param {Request} request
 */
function mayHaveBody({ body, method }) {
  return body !== null && method !== "GET" && method !== "HEAD";
}

/** @param {BodyInit} body */
function copyOf(body) {
  if (typeof body === "string") return body;
  if (body instanceof ArrayBuffer) return new Uint8Array(body).slice();
  if (ArrayBuffer.isView(body)) {
    return new Uint8Array(body.buffer, body.byteOffset, body.byteLength).slice();
  }
  if (body instanceof URLSearchParams) return new URLSearchParams(body);
  if (!(body instanceof FormData)) return body;
  const form = new FormData();
  body.forEach((value, name) => form.append(name, value));
  return form;
}

/** @param {unknown} body */
function isStream(body) {
  return (
    typeof body === "object" && !!body && ("getReader" in body || Symbol.asyncIterator in body)
  );
}

/**
 * Takes over a request's body, unless it was made from a stream. The standard shows that in only
 * one way: such a request cannot be `no-cors`.
 * @param {Request} request
 */
function unlessStream(request) {
  try {
    return new Request(request, { method: "POST", mode: "no-cors" });
  } catch {
    return undefined;
  }
}

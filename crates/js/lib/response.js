/**
 * A response like `original`, with another body and perhaps one more header.
 * @param {Response} original
 * @param {ReadableStream<Uint8Array> | null} body
 * @param {[string, string] | undefined} header
 */
export function remade(original, body, header) {
  // A server may send a status that the constructor refuses.
  const status = Math.min(original.status, 599);
  const response = new Response(body, { status, headers: original.headers });
  if (header) response.headers.set(...header);
  return dressed(response, original);
}

/**
 * @param {Response} response
 * @param {Response} original
 * @returns {Response}
 */
function dressed(response, { url, redirected, type, status, statusText }) {
  return Object.defineProperties(response, {
    url: { value: url },
    redirected: { value: redirected },
    type: { value: type },
    status: { value: status },
    statusText: { value: statusText },
    clone: { value: clone },
  });
}

/** @this {Response} */
function clone() {
  return dressed(Response.prototype.clone.call(this), this);
}

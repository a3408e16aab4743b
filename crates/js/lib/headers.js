/**
 * A copy of headers in any of their forms.
 * @param {object | null | undefined} headers
 * @returns {[string, string][]}
 */
export function pairsOf(headers) {
  if (!headers) return [];
  if (!(Symbol.iterator in headers)) return Object.entries(headers);
  const pairs = /** @type {Iterable<[string, string]>} */ (headers);
  return Array.from(pairs, ([name, value]) => [name, value]);
}

/**
 * Headers as the core takes them.
 * @param {Iterable<[string, string]>} pairs
 */
export function linesOf(pairs) {
  let lines = "";
  for (const pair of pairs) lines += `${pair[0]}:${pair[1]}\n`;
  return lines;
}

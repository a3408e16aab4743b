// One listener serves all the waiting calls of a signal, since Node warns of more than ten.

/** @type {WeakMap<EventTarget, Set<() => void>>} */
const actionsOf = new WeakMap();

/** @this {EventTarget} */
function listener() {
  actionsOf.get(this)?.forEach((action) => action());
}

/**
 * Has `action` follow the signal's abort, until the returned function is called.
 * @param {AbortSignal} signal
 * @param {() => void} action
 */
export function onAbort(signal, action) {
  const actions = actionsOf.get(signal) ?? new Set();
  actionsOf.set(signal, actions.add(action));
  signal.addEventListener("abort", listener);
  return () => {
    actions.delete(action);
    if (actions.size === 0) signal.removeEventListener("abort", listener);
  };
}

// Keeping a page up to date, and knowing when it is not.

/** @type {Map<symbol, unknown>} */
const faults = new Map();
const events = new EventTarget();

/**
 * Runs `work` now, and again `ms` after each run, until `signal` ends it. A hidden tab rests.
 * @param {number} ms
 * @param {AbortSignal} signal
 * @param {() => Promise<unknown>} work
 */
export async function poll(ms, signal, work) {
  const id = Symbol();
  while (!signal.aborted) {
    const round = new AbortController();
    const next = Promise.withResolvers();
    const until = { signal: round.signal };
    events.addEventListener("refresh", next.resolve, until);
    document.addEventListener("visibilitychange", next.resolve, until);
    signal.addEventListener("abort", next.resolve, until);
    await work().then(
      () => faults.delete(id),
      (error) => faults.set(id, error),
    );
    events.dispatchEvent(new Event("polled"));
    if (!document.hidden) setTimeout(next.resolve, ms);
    await next.promise;
    round.abort();
  }
  faults.delete(id);
}

/** Has everything polled at once, as after an answer or a halt. */
export const refresh = () => events.dispatchEvent(new Event("refresh"));

/**
 * @param {AbortSignal} signal
 * @param {(fault: unknown) => void} listener Is given why something is out of date, if it is.
 */
export function onPolled(signal, listener) {
  events.addEventListener("polled", () => listener(faults.values().next().value), { signal });
}

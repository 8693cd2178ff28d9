// A list of records that grows at both ends: new ones as they are decided, older ones on request.

import * as api from "./api.js";
import { poll } from "./polling.js";

/** @import { Filter, Line } from "./types.js" */
/** @typedef {{ lines: Line[], isSearching: boolean, searched: number, hasOlder: boolean }} Listing */

const POLL_MS = 1000;
/** The server scans a stretch at a time. A search goes on until it has found this many more. */
const ENOUGH = 25;
/** New lines push out those beyond this many, unless older ones were asked for. */
const KEPT = 300;

/**
 * @param {Filter} filter
 * @param {AbortSignal} signal
 * @param {(listing: Listing) => void} show Is given the lines, the newest first.
 * @param {() => boolean} [isPaused]
 */
export function followLines(filter, signal, show, isPaused = () => false) {
  /** @type {Line[]} */
  let lines = [];
  /** @type {number | undefined} Where the older records begin. */
  let next;
  /** @type {number | undefined} The store's newest record at the last poll. */
  let newest;
  let [wanted, isSearching] = [ENOUGH, false];

  const tell = () => {
    const searched = next === undefined ? 1 : 1 - next / (newest || 1);
    if (!signal.aborted) show({ lines, isSearching, searched, hasOlder: next !== undefined });
  };

  async function newer() {
    const page = await api.records({ ...filter, after: newest });
    // More has come than one page holds, so what is shown no longer adjoins it.
    if (newest === undefined || page.next !== undefined)
      [lines, next, wanted] = [[], page.next, ENOUGH];
    lines = [...page.records, ...lines];
    if (lines.splice(Math.max(KEPT, wanted * 2)).length > 0) next = lines.at(-1)?.number;
    newest = page.newest;
  }

  async function older() {
    if (isSearching) return;
    isSearching = true;
    try {
      while (next !== undefined && lines.length < wanted && !signal.aborted) {
        tell();
        const before = next;
        const page = await api.records({ ...filter, before });
        if (next === before) [lines, next] = [[...lines, ...page.records], page.next];
      }
    } finally {
      isSearching = false;
      tell();
    }
  }

  void poll(POLL_MS, signal, async () => {
    if (isPaused() && newest !== undefined) return;
    await newer();
    await older();
  });
  return {
    showOlder() {
      wanted = lines.length + ENOUGH;
      // The next poll tries again, and reports its fault.
      older().catch(() => {});
    },
  };
}

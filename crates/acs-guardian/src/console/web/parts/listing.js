// A live list of records, each drawn once, with the way to older ones below it.

import { drawing, h } from "../lib/dom.js";
import { followLines } from "../lib/lines.js";
import { rowList } from "./pieces.js";

/** @import { Listing } from "../lib/lines.js" */
/** @import { Filter, Line } from "../lib/types.js" */

/**
 * @param {object} options
 * @param {Filter} options.filter
 * @param {AbortSignal} options.signal
 * @param {(line: Line) => HTMLElement} options.row
 * @param {Node} options.empty
 * @param {boolean} [options.isOldestFirst]
 * @param {() => boolean} [options.isPaused]
 */
export function listing({ filter, signal, row, empty, isOldestFirst = false, isPaused }) {
  const [list, end] = [rowList("listing"), h("div", "more")];
  /** @type {Map<number, HTMLElement>} */
  let rows = new Map();
  const drawEnd = drawing(
    end,
    (/** @type {Omit<Listing, "lines"> & { isEmpty: boolean }} */ state) => {
      if (state.isSearching)
        return h("p", "muted", `Searching older records: ${Math.floor(state.searched * 100)}%`);
      if (state.hasOlder) return h("button", { click: () => showOlder() }, "Show older");
      return state.isEmpty && empty;
    },
  );

  /** @param {Listing} state */
  function show({ lines, isSearching, searched, hasOlder }) {
    const [newestBefore] = rows.keys();
    const before = rows;
    rows = new Map(lines.map((line) => [line.number, before.get(line.number) ?? row(line)]));
    before.forEach((element, number) => rows.has(number) || element.remove());
    // Rows that stay are not moved, so they keep their focus.
    let place = list.firstElementChild;
    for (const [number, element] of isOldestFirst ? [...rows].toReversed() : rows) {
      if (element === place) place = place.nextElementSibling;
      else
        list
          .insertBefore(element, place)
          .classList.toggle("fresh", number > (newestBefore ?? Infinity));
    }
    drawEnd({
      isSearching,
      hasOlder,
      searched: isSearching ? searched : 0,
      isEmpty: lines.length === 0,
    });
  }
  const { showOlder } = followLines(filter, signal, show, isPaused);
  return h("div", "", isOldestFirst ? [end, list] : [list, end]);
}

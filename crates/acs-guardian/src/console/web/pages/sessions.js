// Sessions, the newest first.

import * as api from "../lib/api.js";
import { drawing, fill, h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { toSession } from "../lib/places.js";
import { poll } from "../lib/polling.js";
import { awaited, heading, nothing, rowList, status, time } from "../parts/pieces.js";

/** @import { Session, View } from "../lib/types.js" */
/** @typedef {{ sessions: Session[], next?: number }} Page */

const POLL_MS = 3000;
const COLUMNS = ["Session", "Agent", "State", "Steps", "Latest step", "Time"];

/** @param {View} view */
export function sessionsPage({ signal }) {
  const list = h("div");
  const draw = drawing(list, rows);
  const following = new AbortController();
  void poll(POLL_MS, AbortSignal.any([signal, following.signal]), () => api.sessions().then(draw));

  /** @type {(page: Page) => Node[]} */
  function rows({ sessions, next }) {
    if (sessions.length === 0)
      return [nothing("No sessions yet", "One opens when a guarded agent starts.")];
    const rest = h("div");
    // The first page then stays as it is, or it would no longer adjoin the second.
    const click = () => {
      following.abort();
      fill(rest, awaited(api.sessions(next).then(rows)));
    };
    fill(rest, next !== undefined && h("div", "more", h("button", { click }, "Show older")));
    return [rowList("listing", sessions.map(row)), rest];
  }
  const titles = h(
    "div",
    { class: "row titles", "aria-hidden": true },
    COLUMNS.map((name) => h("span", "", name)),
  );
  return h(
    "div",
    "stack roomy",
    heading("Sessions", "Each run of an agent, the newest first"),
    h("section", "card sessions", titles, list),
  );
}

/** @param {Session} session */
const row = ({ id, agent_id, parent, standing, steps, latest }) =>
  h(
    "li",
    "row",
    h("a", { class: "opener mono", href: toSession(id), "data-key": id }, format.short(id)),
    h("span", "agent clipped", parent && h("span", "method", "subagent"), agent_id),
    status(standing),
    h("span", "steps", format.number(steps)),
    h(
      "span",
      "latest clipped",
      latest && [
        h("span", "method", format.method(latest.method)),
        h("span", "code", latest.subject),
      ],
    ),
    latest && time(latest.at),
  );

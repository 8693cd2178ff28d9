// The live table of decisions.

import { h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { listing } from "./listing.js";
import { nothing, sessionLink, time, verdict } from "./pieces.js";
import { openRecord } from "./record.js";

/** @import { Filter, Line } from "../lib/types.js" */

const COLUMNS = ["Time", "Verdict", "Step", "Rule", "Agent", "Session"];

/**
 * @param {Filter} filter
 * @param {AbortSignal} signal
 * @param {() => boolean} isPaused
 */
export function feed(filter, signal, isPaused) {
  const empty = Object.values(filter).some(Boolean)
    ? nothing("No decision matches", "New ones that do will appear here.")
    : nothing("No decisions yet", [
        "They appear here as agents act. ",
        h("code", "", "acs install claude-code"),
        " guards one.",
      ]);
  return h(
    "div",
    "feed",
    h(
      "div",
      { class: "row titles", "aria-hidden": true },
      COLUMNS.map((name) => h("span", "", name)),
    ),
    listing({ filter, signal, row, empty, isPaused }),
  );
}

/** @param {Line} line */
const row = (line) =>
  h(
    "li",
    "row",
    time(line.at),
    verdict(line.decision),
    h(
      "button",
      { class: "opener clipped", click: () => openRecord(line.number) },
      line.method !== "steps/toolCallRequest" && h("span", "method", format.method(line.method)),
      h("span", "code", line.subject || (line.reason ?? "")),
    ),
    h("span", "fired mono clipped", line.rules.join(", ")),
    h("span", "agent clipped", line.agent_id),
    line.session_id && sessionLink(line.session_id),
  );

// Live decisions, under the counts and the chart. The address holds the filters.

import * as api from "../lib/api.js";
import { drawing, fill, h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { toDecisions } from "../lib/places.js";
import { poll } from "../lib/polling.js";
import { DECISIONS } from "../lib/types.js";
import { sum, topRules, verdictChart } from "../parts/chart.js";
import { feed } from "../parts/feed.js";
import { filterBar } from "../parts/filters.js";
import { haltButton } from "../parts/halts.js";
import { card, heading } from "../parts/pieces.js";

/** @import { Activity, Filter, Span, View } from "../lib/types.js" */
/** @typedef {{ activity: Activity, decision?: string }} Counted */

const POLL_MS = 3000;
/** @type {[Span, string][]} */
const SPANS = [
  ["hour", "1 h"],
  ["day", "24 h"],
  ["week", "7 d"],
  ["month", "30 d"],
];
const PAST = {
  allow: "Allowed",
  modify: "Modified",
  ask: "Asked",
  defer: "Deferred",
  deny: "Denied",
};

/** @type {(view: View, query: URLSearchParams) => HTMLElement} */
export function decisionsPage(view, query) {
  /** @type {Filter} */
  const filter = Object.fromEntries(
    ["decision", "rule", "agent", "session", "text"].map((name) => [name, query.get(name) ?? ""]),
  );
  let span = SPANS.find(([name]) => name === query.get("span"))?.[0] ?? "hour";
  let [following, counting] = [new AbortController(), new AbortController()];
  const [spans, tiles, chart, rules, behind, table] = [
    h("div", { class: "segmented", role: "group", "aria-label": "Period" }),
    h("div", "tiles"),
    h("div", "padded"),
    h("div"),
    h("span", "muted"),
    h("div"),
  ];
  const filters = filterBar(view, filter, narrow);

  const drawSpans = drawing(spans, (/** @type {Span} */ chosen) =>
    SPANS.map(([name, label]) =>
      h(
        "button",
        { "data-key": name, "aria-pressed": name === chosen, click: () => count(name) },
        label,
      ),
    ),
  );
  const drawTiles = drawing(tiles, (/** @type {Counted} */ { activity, decision }) =>
    DECISIONS.map((it) =>
      h(
        "button",
        {
          class: `tile ${it}`,
          "data-key": it,
          "aria-pressed": it === decision,
          click: () => narrow({ decision: it === decision ? "" : it }),
        },
        h("span", "muted", h("i", "swatch"), PAST[it]),
        h("b", "", format.number(sum(activity, it))),
      ),
    ),
  );
  const drawChart = drawing(chart, (/** @type {Counted} */ { activity, decision }) =>
    verdictChart(
      activity,
      DECISIONS.filter((it) => !decision || it === decision),
    ),
  );
  const drawRules = drawing(rules, (/** @type {Activity} */ activity) =>
    topRules(activity, (rule) => narrow({ rule })),
  );

  /** @param {Span} chosen */
  function count(chosen) {
    span = chosen;
    drawSpans(span);
    history.replaceState(null, "", toDecisions({ ...filter, span: span === "hour" ? "" : span }));
    counting.abort();
    counting = new AbortController();
    const signal = AbortSignal.any([view.signal, counting.signal]);
    void poll(POLL_MS, signal, async () => {
      const activity = await api.activity(span);
      if (signal.aborted) return;
      [drawTiles, drawChart].forEach((draw) => draw({ activity, decision: filter.decision }));
      drawRules(activity);
      fill(
        behind,
        activity.uncounted > 0 && `${format.counted(activity.uncounted, "record")} still to count`,
      );
    });
  }

  /** @param {Filter} change */
  function narrow(change) {
    if (view.signal.aborted) return;
    Object.assign(filter, change);
    filters.show(filter);
    following.abort();
    following = new AbortController();
    fill(
      table,
      feed({ ...filter }, AbortSignal.any([view.signal, following.signal]), filters.isPaused),
    );
    count(span);
  }

  narrow({});
  return h(
    "div",
    "stack roomy",
    heading(
      "Decisions",
      "What agents tried, and what the Guardian answered",
      spans,
      haltButton(view, "Halt all…", ["all"]),
    ),
    tiles,
    h(
      "div",
      "overview",
      card("Verdicts over time", behind, chart),
      card("Rules that fire most", null, rules),
    ),
    h("section", { class: "card", "aria-label": "Live decisions" }, filters.element, table),
  );
}

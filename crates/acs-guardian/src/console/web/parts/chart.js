// Verdicts over time, and the rules that fire most.

import { h, sized } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { DECISIONS } from "../lib/types.js";
import { nothing } from "./pieces.js";

/** @import { Activity, Counts, Decision } from "../lib/types.js" */

const TICKS = 4;

/** @type {(activity: Activity, decision: Decision) => number} */
export const sum = ({ columns }, decision) =>
  columns.reduce((all, counts) => all + (counts[decision] ?? 0), 0);

/**
 * @param {Activity} activity
 * @param {readonly Decision[]} shown
 */
export function verdictChart(activity, shown) {
  const { since, column_seconds, columns } = activity;
  const start = (/** @type {number} */ index) => Date.parse(since) + index * column_seconds * 1000;
  const isLong = column_seconds * columns.length > 86_400;
  const top = roundUp(Math.max(...columns.map((counts) => format.total(only(counts, shown)))));

  /** @type {(counts: Counts, index: number) => HTMLElement} */
  const column = (counts, index) => {
    const period = `${format.day(start(index))}, ${format.minute(start(index))} to ${format.minute(start(index + 1))}`;
    const legend = shown.map((it) =>
      h(
        "div",
        it,
        h("i", "swatch"),
        format.capital(it),
        h("b", "", format.number(counts[it] ?? 0)),
      ),
    );
    const tip = h(
      "div",
      index < columns.length / 2 ? "tip" : "tip leftward",
      h("div", "muted", period),
      legend,
    );
    return h("div", "column", segments(only(counts, shown), top), tip);
  };
  const ticks = Array.from({ length: TICKS }, (_, tick) => {
    const at = start((columns.length * tick) / TICKS);
    return h("span", "", isLong ? format.day(at) : format.minute(at));
  });
  const summary = shown.map((it) => `${format.number(sum(activity, it))} ${it}`).join(", ");
  return h(
    "div",
    { class: "chart", role: "img", "aria-label": `Verdicts over time: ${summary}` },
    h(
      "div",
      "scale",
      [top, top / 2, 0].map((value) => h("span", "", format.compact(value))),
    ),
    h("div", "columns", columns.map(column)),
    h("div", "ticks", ticks, h("span", "", "now")),
  );
}

/**
 * @param {Activity} activity
 * @param {(rule: string) => void} choose
 */
export function topRules({ rules }, choose) {
  if (rules.length === 0) return nothing("No rule has fired", "in this period");
  const top = Math.max(...rules.map(({ counts }) => format.total(counts)));
  const rows = rules.map(({ rule, counts }) =>
    h(
      "button",
      { class: "rule", "data-key": rule, title: rule, click: () => choose(rule) },
      h("span", "mono clipped", rule),
      h("b", "", format.number(format.total(counts))),
      h("span", "bar", segments(counts, top)),
    ),
  );
  return h("div", "rules", rows);
}

/** The strictest comes first, next to the axis. @type {(counts: Counts, top: number) => HTMLElement[]} */
const segments = (counts, top) =>
  DECISIONS.toReversed()
    .filter((decision) => counts[decision])
    .map((decision) =>
      sized(h("i", `segment ${decision}`), { share: (counts[decision] ?? 0) / top }),
    );

/** @type {(counts: Counts, shown: readonly Decision[]) => Counts} */
const only = (counts, shown) => Object.fromEntries(shown.map((it) => [it, counts[it] ?? 0]));

/** To a round number whose half is whole. @param {number} highest */
function roundUp(highest) {
  const unit = 2 * 10 ** Math.max(0, Math.floor(Math.log10(highest / 3)));
  return Math.max(unit, Math.ceil(highest / unit) * unit);
}

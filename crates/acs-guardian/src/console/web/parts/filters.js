// The search box and the filters above the live decisions.

import { fill, h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { DECISIONS } from "../lib/types.js";
import { icon } from "./icons.js";

/** @import { Filter, View } from "../lib/types.js" */

const TYPING_MS = 250;

/**
 * @param {View} view
 * @param {Filter} initial
 * @param {(change: Filter) => void} narrow
 */
export function filterBar({ signal }, initial, narrow) {
  let [typing, isPaused] = [0, false];
  const search = h("input", {
    type: "search",
    maxlength: 200,
    placeholder: "Search commands, rules, agents and ids",
    "aria-label": "Search",
    "aria-keyshortcuts": "/",
    input() {
      clearTimeout(typing);
      typing = setTimeout(() => narrow({ text: search.value.trim() }), TYPING_MS);
    },
  });
  search.value = initial.text ?? "";
  /** @param {KeyboardEvent} event */
  const jump = (event) => {
    if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
    event.preventDefault();
    search.focus();
  };
  addEventListener("keydown", jump, { signal });

  /** @type {HTMLSelectElement} */
  const verdicts = h(
    "select",
    { "aria-label": "Verdict", change: () => narrow({ decision: verdicts.value }) },
    h("option", { value: "" }, "All verdicts"),
    DECISIONS.map((it) => h("option", { value: it }, format.capital(it))),
  );
  const live = h("button", { class: "live", title: "Pause or go on" }, "Live");
  live.addEventListener("click", () => {
    isPaused = live.classList.toggle("paused");
    fill(live, isPaused ? "Paused" : "Live");
  });
  const chips = h("div", "tags");

  /** @param {Filter} filter */
  function show(filter) {
    verdicts.value = filter.decision ?? "";
    /** @param {"rule" | "agent" | "session"} name */
    const chip = (name) =>
      filter[name] &&
      h(
        "button",
        { class: "chip", title: "Remove this filter", click: () => narrow({ [name]: "" }) },
        h("span", "clipped", `${name}: ${filter[name]}`),
        icon("close"),
      );
    fill(chips, chip("rule"), chip("agent"), chip("session"));
  }
  const element = h(
    "div",
    "filters",
    h("label", "search", icon("search"), search, h("kbd", { "aria-hidden": true }, "/")),
    verdicts,
    chips,
    live,
  );
  return { element, show, isPaused: () => isPaused };
}

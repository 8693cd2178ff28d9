// A session's steps in order, with each subagent's inside the step that started it.

import * as api from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { icon } from "./icons.js";
import { lineagePicture } from "./lineage.js";
import { listing } from "./listing.js";
import { failure, nothing, prose, ruleLinks, sessionLink, time, verdict } from "./pieces.js";
import { openRecord } from "./record.js";

/** @import { Line, View } from "../lib/types.js" */

/** @type {(view: View, session: string) => HTMLElement} */
export function timeline(view, session) {
  const row = (/** @type {Line} */ line) => step(view, line);
  const empty = nothing("No steps yet");
  return h(
    "div",
    "timeline",
    listing({ filter: { session }, signal: view.signal, row, empty, isOldestFirst: true }),
  );
}

/** @type {(view: View, line: Line) => HTMLElement} */
function step(view, line) {
  const { decision, reason, rules, subagent } = line;
  const opener = h(
    "button",
    { class: "opener", click: () => openRecord(line.number) },
    h(
      "span",
      "about",
      h("span", "method", format.method(line.method)),
      decision !== "allow" && verdict(decision),
      time(line.at),
    ),
    !subagent && h("span", "code subject", line.subject),
  );
  return h(
    "li",
    `step ${decision}`,
    h("span", { class: "dot", role: "img", "aria-label": decision }, icon(decision)),
    h(
      "div",
      "stack",
      opener,
      reason && h("div", "grounds", prose(reason), rules.length > 0 && ruleLinks(rules)),
      line.has_lineage && decision !== "allow" && lineage(line),
      subagent && nested(view, subagent),
    ),
  );
}

/** @param {Line} line */
function lineage({ number }) {
  const element = h("div", "optional");
  void api
    .record(number)
    .then(lineagePicture)
    .catch(failure)
    .then((picture) => fill(element, picture));
  return element;
}

/** It is read, and followed, only while it is open. @type {(view: View, session: string) => HTMLElement} */
function nested(view, session) {
  const steps = h("div");
  let showing = new AbortController();
  const toggle = () => {
    showing.abort();
    showing = new AbortController();
    const signal = AbortSignal.any([view.signal, showing.signal]);
    fill(
      steps,
      details.open && [
        timeline({ ...view, signal }, session),
        h("p", "muted", "Its own page: ", sessionLink(session)),
      ],
    );
  };
  const summary = h("summary", "", "Steps of subagent ", h("span", "mono", format.short(session)));
  const details = h("details", { class: "subagent", toggle }, summary, steps);
  return details;
}

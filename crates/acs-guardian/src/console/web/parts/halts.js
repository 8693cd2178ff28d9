// Halting and resuming.

import * as api from "../lib/api.js";
import { drawing, h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { poll, refresh } from "../lib/polling.js";
import { openDialog } from "./dialog.js";
import { icon } from "./icons.js";
import { submitting } from "./pieces.js";

/** @import { Halt, Target, View } from "../lib/types.js" */

const POLL_MS = 2000;
const EFFECTS = {
  halt: "Every further step is denied until an approver resumes. A tool that is already running is not stopped.",
  resume: "Steps are judged by policy again, unless another halt covers them.",
};

/**
 * A button that offers to halt one of `targets`. A viewer gets none.
 * @param {View} view
 * @param {string} label
 * @param {Target[]} targets
 */
export const haltButton = ({ me }, label, targets) =>
  me.role !== "viewer" &&
  h(
    "button",
    { type: "button", class: "danger", click: () => confirm("halt", targets) },
    icon("halt"),
    label,
  );

/** The halts in force, for the top of every page. @param {View} view */
export function haltBanners({ me, signal, signIn }) {
  /** @param {Halt} halt */
  const banner = ({ target, reason, since, by = "the Guardian's owner" }) =>
    h(
      "div",
      "banner halted",
      icon("halt"),
      h(
        "p",
        "",
        h("strong", "", `Halted: ${format.target(target)}`),
        ` by ${by}, ${format.moment(since)}. `,
        reason,
      ),
      me.role === "approver" && h("button", { click: () => confirm("resume", [target]) }, "Resume"),
      !me.role && h("button", { click: signIn }, "Sign in to resume"),
    );
  const element = h("div", { class: "banners", role: "status" });
  const draw = drawing(element, (/** @type {Halt[]} */ halts) => halts.map(banner));
  void poll(POLL_MS, signal, () => api.halts().then(draw));
  return element;
}

/**
 * @param {"halt" | "resume"} order
 * @param {Target[]} targets
 */
function confirm(order, targets) {
  const name = format.capital(order);
  const choices = targets.map((target, index) => ({
    target,
    radio: h("input", { type: "radio", name: "target", checked: index === 0 }),
  }));
  const [reason, notice] = [h("input", { autofocus: true, maxlength: 200 }), h("div")];
  const fields = h(
    "fieldset",
    "stack",
    h("p", "muted", EFFECTS[order]),
    choices.map(({ target, radio }) =>
      h("label", "choice", radio, h("span", "", format.capital(format.target(target)))),
    ),
    h("label", "field", order === "halt" ? "Reason, which the agent is told" : "Reason", reason),
    notice,
    h("button", order === "halt" ? "danger solid" : "primary", name),
  );
  /** @param {Event} event */
  const submit = (event) => {
    event.preventDefault();
    const chosen = choices.find(({ radio }) => radio.checked);
    if (!chosen) return;
    const send = () => api.order(order, chosen.target, reason.value || undefined);
    void submitting(fields, notice, () => send().then(close).then(refresh));
  };
  const close = openDialog("prompt", name, h("form", { submit }, fields));
}

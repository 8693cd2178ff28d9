// Approving or refusing. The Guardian decides who may; this only leaves out what it would refuse.

import * as api from "../lib/api.js";
import { h } from "../lib/dom.js";
import { refresh } from "../lib/polling.js";
import { haltButton } from "./halts.js";
import { icon } from "./icons.js";
import { submitting } from "./pieces.js";

/** @import { Approval, View } from "../lib/types.js" */

/** @type {(view: View, approval: Approval) => HTMLElement} */
export function answerForm(view, { id, session_id, agent_id, intent_extension }) {
  if (view.me.role === "viewer") return h("p", "muted", "A viewer cannot answer.");
  const halt = haltButton(view, "Halt…", [{ session: session_id }, { agent: agent_id }, "all"]);
  if (!view.me.role)
    return h(
      "div",
      "tools",
      h("button", { class: "primary", click: view.signIn }, "Sign in to answer"),
      halt,
    );

  const [comment, notice] = [h("input", { maxlength: 200 }), h("div")];
  const lasts = h("input", { type: "checkbox", checked: intent_extension?.scope === "session" });
  /** @param {"approve" | "deny"} answer */
  const send = (answer) => () => {
    const scope =
      intent_extension && answer === "approve"
        ? lasts.checked
          ? "session"
          : "this_request"
        : undefined;
    void submitting(fields, notice, () =>
      api.answer(id, answer, { comment: comment.value || undefined, scope }).then(refresh),
    );
  };
  // Not a form, in which Enter in the comment would approve.
  const fields = h(
    "fieldset",
    "stack",
    h("label", "field", "Comment, which the agent is told if you refuse", comment),
    intent_extension &&
      h("label", "choice", lasts, "Extend the intent for the rest of the session"),
    notice,
    h(
      "div",
      "tools",
      h("button", { class: "primary", click: send("approve") }, icon("allow"), "Approve once"),
      h("button", { click: send("deny") }, icon("deny"), "Refuse"),
      halt,
    ),
  );
  return fields;
}

// The inbox. Only the address says which approval is open, so a new one never takes its place.

import * as api from "../lib/api.js";
import { drawing, h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { toApproval } from "../lib/places.js";
import { poll, refresh } from "../lib/polling.js";
import { dossierView } from "../parts/dossier.js";
import { haltButton } from "../parts/halts.js";
import { icon } from "../parts/icons.js";
import { card, heading, nothing, rowList } from "../parts/pieces.js";

/** @import { Approval, View } from "../lib/types.js" */

const POLL_MS = 1000;
const PAGE = 200;

/** @type {(view: View, open: string) => HTMLElement} */
export function approvalsPage(view, open) {
  let wanted = PAGE;
  const more = () => {
    wanted += PAGE;
    refresh();
  };
  const list = h("div");
  const draw = drawing(
    list,
    (/** @type {Awaited<ReturnType<typeof pending>>} */ { approvals, hasMore }) => [
      approvals.length === 0
        ? nothing("Nothing is waiting", "An action that policy holds appears here.")
        : rowList(
            "inbox",
            approvals.map((it) => item(it, open)),
          ),
      hasMore && h("div", "more", h("button", { "data-key": "more", click: more }, "Show more")),
    ],
  );
  const dossier = open ? dossierView(view, open) : undefined;
  void poll(POLL_MS, view.signal, async () => {
    const inbox = await pending(wanted);
    draw(inbox);
    await dossier?.update(inbox.approvals);
  });

  const back = h("a", { class: "back", href: toApproval() }, icon("back"), "All approvals");
  const detail = dossier
    ? [back, dossier.element]
    : nothing("No approval is open", "Choose one to see exactly what would run.");
  return h(
    "div",
    "stack roomy",
    heading(
      "Approvals",
      "Actions that wait for a person, the oldest first",
      haltButton(view, "Halt all…", ["all"]),
    ),
    h(
      "div",
      open ? "approvals chosen" : "approvals",
      card("Waiting", null, list),
      h("div", "detail", detail),
    ),
  );
}

/** @param {number} wanted */
async function pending(wanted) {
  let page = await api.approvals(0);
  const approvals = [...page.approvals];
  while (page.more && approvals.length < wanted) {
    page = await api.approvals(page.next);
    approvals.push(...page.approvals);
  }
  return {
    approvals: approvals.map((it) => ({ ...it, left: format.timeLeft(it.expires_at) })),
    hasMore: page.more,
  };
}

/** @type {(approval: Approval & { left: string }, open: string) => HTMLElement} */
const item = ({ id, agent_id, subject, rules, left }, open) =>
  h(
    "li",
    "",
    h(
      "a",
      {
        href: toApproval(id),
        "data-key": id,
        "aria-current": Boolean(open) && id.startsWith(open),
      },
      h("span", "about", h("strong", "clipped", agent_id), h("span", "muted", left)),
      h("span", "code subject", subject),
      h("span", "mono muted clipped", rules.join(", ")),
    ),
  );

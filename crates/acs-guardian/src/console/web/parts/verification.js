// Whether a session's record verifies. The Guardian recomputes that each time it is asked.

import * as api from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { icon } from "./icons.js";
import { awaited, card } from "./pieces.js";

/** @import { Verification } from "../lib/types.js" */

/** @param {string} session */
export function verificationCard(session) {
  const body = h("div", { class: "padded", role: "status" });
  const check = () =>
    fill(body, awaited(api.verification(session).then(outcome), "Recomputing hashes…"));
  check();
  return card("Record", h("button", { class: "small", click: check }, "Check again"), body);
}

/** @param {Verification} verification */
function outcome({ fault, records, not_yet_logged, proved, not_proved }) {
  if (fault) return seal("deny", "Does not verify", `${format.capital(fault)}.`);
  const signed = `${format.counted(records, "record")} matched the signed log at ${format.moment(new Date().toISOString())}.`;
  /** @type {(title: string, sentences: string[]) => HTMLElement} */
  const list = (title, sentences) =>
    h(
      "details",
      "",
      h("summary", "", title),
      h(
        "ul",
        "sentences",
        sentences.map((it) => h("li", "", it)),
      ),
    );
  return h(
    "div",
    "stack",
    not_yet_logged > 0
      ? seal(
          "ask",
          "Partly verified",
          `${signed} Not signed yet: ${format.number(not_yet_logged)}.`,
        )
      : seal("allow", "Verified", signed),
    list("What this proves", proved),
    list("What it does not", not_proved),
  );
}

/** @type {(tone: string, title: string, text: string) => HTMLElement} */
const seal = (tone, title, text) =>
  h(
    "div",
    `seal ${tone}`,
    icon(tone === "deny" ? "broken" : "verified"),
    h("div", "", h("strong", "", title), h("p", "", text)),
  );

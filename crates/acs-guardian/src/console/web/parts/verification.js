// Whether a session's record verifies. The Guardian recomputes that each time it is asked.

import * as api from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { icon } from "./icons.js";
import { awaited, card } from "./pieces.js";

/** @import { Session, Verification } from "../lib/types.js" */

/** @param {Session} session */
export function verificationCard({ id, steps }) {
  const [body, since] = [h("div", { role: "status" }), h("div", "muted")];
  let [checked, isTooEarly] = [steps, false];
  const check = () => {
    [checked, isTooEarly] = [steps, false];
    const shown = api.verification(id).then((it) => {
      isTooEarly = !it.fault && it.records === 0;
      return outcome(it);
    });
    fill(since);
    fill(body, awaited(shown, "Recomputing hashes…"));
  };
  /** The seal must not seem to cover what came after it. @param {Session} now */
  const update = (now) => {
    steps = now.steps;
    if (isTooEarly) check();
    const later = steps - checked;
    fill(since, later > 0 && `Not checked: ${format.counted(later, "later step")}.`);
  };
  check();
  const again = h("button", { class: "small", click: check }, "Check again");
  return { element: card("Record", again, h("div", "padded stack", since, body)), update };
}

/** @param {Verification} verification */
function outcome({ fault, records, not_yet_logged, proved, not_proved }) {
  if (fault) return seal("deny", "Does not verify", `${format.capital(fault)}.`);
  if (records === 0) return seal("neutral", "Nothing to verify", "No record of it is signed yet.");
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
    icon(tone === "allow" ? "verified" : "broken"),
    h("div", "", h("strong", "", title), h("p", "", text)),
  );

// One session: its timeline, whether its record verifies, and what its agent is made of.

import * as api from "../lib/api.js";
import { drawing, h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { toDecisions } from "../lib/places.js";
import { poll } from "../lib/polling.js";
import { agbomCard } from "../parts/agbom.js";
import { haltButton } from "../parts/halts.js";
import { agentLink, awaited, card, facts, heading, sessionLink, status } from "../parts/pieces.js";
import { timeline } from "../parts/timeline.js";
import { verificationCard } from "../parts/verification.js";

/** @import { Session, View } from "../lib/types.js" */

const POLL_MS = 2000;

/** @type {(view: View, id: string) => HTMLElement} */
export const sessionPage = (view, id) =>
  awaited(api.session(id).then((session) => layout(view, session)));

/** @type {(view: View, session: Session) => HTMLElement} */
function layout(view, session) {
  const { id, agent_id } = session;
  const about = h("div", "padded");
  const draw = drawing(about, summary);
  draw(session);
  const has = (/** @type {string} */ profile) => view.me.profiles.includes(profile);
  const verification = has("acs-audit") ? verificationCard(session) : undefined;
  void poll(POLL_MS, view.signal, async () => {
    const now = await api.session(id);
    draw(now);
    verification?.update(now);
  });
  return h(
    "div",
    "stack roomy",
    heading(
      ["Session of ", h("bdi", "", agent_id)],
      h("span", "mono", id),
      haltButton(view, "Halt…", [{ session: id }, { agent: agent_id }]),
    ),
    h(
      "div",
      "session",
      h(
        "div",
        "stack roomy",
        card("About", null, about),
        verification?.element,
        has("acs-inspect") && agbomCard(id),
      ),
      card(
        "Timeline",
        h("a", { href: toDecisions({ session: id }) }, "Search its steps"),
        h("div", "padded", timeline(view, id)),
      ),
    ),
  );
}

/** @param {Session} session */
const summary = ({ standing, steps, agent_id, principal, parent, project, intent }) =>
  facts({
    State: status(standing),
    Steps: format.number(steps),
    Agent: agentLink(agent_id),
    "Key of": principal,
    "Subagent of": parent && sessionLink(parent),
    Project: project && h("span", "code", project),
    Intent: intent?.raw,
  });

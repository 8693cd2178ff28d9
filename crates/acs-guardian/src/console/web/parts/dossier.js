// One approval: why it was held, exactly what would run, and the answer.

import * as api from "../lib/api.js";
import { drawing, fill, h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { answerForm } from "./answer.js";
import { lineagePicture } from "./lineage.js";
import { editsView, field, payloadView } from "./payload.js";
import {
  agentLink,
  awaited,
  card,
  facts,
  failure,
  prose,
  ruleLinks,
  sessionLink,
  status,
  time,
  topic,
  verdict,
} from "./pieces.js";

/** @import { Action, Approval, Dossier, Scene, View } from "../lib/types.js" */
/** @typedef {{ element: HTMLElement, update: (inbox: Approval[]) => Promise<void> }} Opened */

/** @type {(view: View, id: string) => Opened} */
export function dossierView(view, id) {
  /** @type {Opened | undefined} */
  let opened;
  const loading = load(id).then(([dossier, picture]) => (opened = cards(view, dossier, picture)));
  return {
    element: awaited(loading.then(({ element }) => element)),
    update: async (inbox) => opened?.update(inbox),
  };
}

/**
 * All of it comes at once, so that the buttons do not move under the pointer.
 * @type {(id: string) => Promise<[Dossier, Node | undefined]>}
 */
async function load(id) {
  const dossier = await api.approval(id);
  return [dossier, await lineageOf(dossier).catch(failure)];
}

/** @param {Approval} approval */
async function lineageOf({ session_id, step_id, decision }) {
  const { records } = await api.records({ session: session_id, text: step_id, decision });
  const step = records.find((line) => line.request_id === step_id && line.has_lineage);
  return step && lineagePicture(await api.record(step.number));
}

/** @type {(view: View, dossier: Dossier, picture?: Node) => Opened} */
function cards(view, dossier, picture) {
  const { id, action, intent, intent_extension, approver } = dossier;
  const state = h("span", "tags");
  const answer = h("div", { class: "answer", "aria-live": "polite", tabindex: -1 });
  const drawAnswer = drawing(answer, (/** @type {Approval | null} */ settled) =>
    settled ? outcome(settled) : answerForm(view, dossier),
  );
  let isOpen = true;
  /** @param {Approval} now */
  const show = (now) => {
    const isPending = now.status === "pending";
    isOpen = isPending || now.status === "approved";
    fill(
      state,
      isPending && h("span", "muted", format.timeLeft(now.expires_at)),
      status(now.status),
    );
    const hadFocus = answer.contains(document.activeElement);
    drawAnswer(isPending ? null : now);
    if (hadFocus && !isPending) answer.focus();
  };
  show(dossier);
  /** The action may be megabytes long, so it is not fetched again while the inbox has it. */
  const update = async (/** @type {Approval[]} */ inbox) => {
    if (isOpen) show(inbox.find((it) => it.id === id) ?? (await api.approval(id)));
  };

  const said = [dossier.reason, dossier.question, dossier.context].map((it) => it && prose(it));
  const body = h(
    "div",
    "padded stack roomy",
    topic(
      "Why it was held",
      h("div", `grounds ${dossier.decision}`, said, ruleLinks(dossier.rules)),
    ),
    facts({
      Agent: agentLink(dossier.agent_id),
      "Key of": dossier.principal,
      Session: sessionLink(dossier.session_id),
      "To be answered by": approver === "user" ? "Any approver" : approver,
    }),
    intent?.raw && topic("The session's intent", h("p", "", intent.raw)),
    picture && topic("Where its arguments came from", picture),
    action && topic("What would run", whatWouldRun(action)),
    action?.edits && topic("What policy changes in it first", editsView(action.edits)),
    intent_extension &&
      topic(
        "What a grant adds to the intent",
        field("capabilities", intent_extension.capabilities),
      ),
  );
  const element = h(
    "div",
    "stack roomy",
    card(["Approval ", h("span", "mono muted", format.short(id))], state, body, answer),
    card("The session so far", null, h("ol", "story", dossier.story.map(scene))),
  );
  return { element, update };
}

/** @param {Action} action */
const whatWouldRun = ({ method, cwd, payload, redacted }) => [
  redacted &&
    h(
      "p",
      "grounds ask",
      "Each [ACS-REDACTED:…] stands for a secret that you are not shown. Refuse if it could be run.",
    ),
  h(
    "div",
    "payload",
    method !== "steps/toolCallRequest" && field("method", method),
    cwd && field("in folder", cwd),
    payloadView(payload),
  ),
];

/** @param {Approval} approval */
function outcome({ status: standing, answered_by, comment }) {
  const by = answered_by ? ` by ${answered_by.id}` : "";
  const told = {
    approved: `Approved${by}, for one use. The agent has not used it yet.`,
    spent: `Approved${by}, and the agent has gone ahead.`,
    withdrawn: "The agent sent the action again, and policy no longer asked about it.",
    refused: `Refused${by}.`,
    expired: answered_by
      ? `Approved${by}, and not used in time.`
      : "Nobody answered in time, so it was not granted.",
  }[standing];
  return h(
    "p",
    "",
    h("strong", "", told ?? `${format.capital(standing)}.`),
    comment && ` ${comment}`,
  );
}

/** @param {Scene} it */
const scene = (it) =>
  h(
    "li",
    "",
    time(it.at),
    verdict(it.decision),
    h(
      "span",
      "clipped",
      h("span", "method", format.method(it.method)),
      h("span", "code", it.subject),
    ),
  );

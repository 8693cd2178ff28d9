// Everything about one decision.

import * as api from "../lib/api.js";
import { h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { toApproval } from "../lib/places.js";
import { openDialog } from "./dialog.js";
import { lineagePicture } from "./lineage.js";
import { editsView, payloadView } from "./payload.js";
import {
  agentLink,
  awaited,
  block,
  facts,
  prose,
  ruleLinks,
  sessionLink,
  time,
  topic,
  verdict,
} from "./pieces.js";

/** @import { Particulars } from "../lib/types.js" */

/** @param {number} number */
export function openRecord(number) {
  openDialog(
    "drawer",
    `Record ${format.number(number)}`,
    awaited(api.record(number).then(particulars)),
  );
}

/** @param {Particulars} it */
function particulars(it) {
  const { request, principal } = it.record;
  const { modifications } = it.record.verdict;
  const picture = lineagePicture(it);
  return h(
    "div",
    "stack roomy",
    h(
      "div",
      `grounds ${it.decision}`,
      h("div", "tags", verdict(it.decision), ruleLinks(it.rules)),
      it.reason && prose(it.reason),
    ),
    facts({
      Time: time(it.at),
      Step: h("span", "code", it.method),
      Agent: it.agent_id && agentLink(it.agent_id),
      "Key of": principal,
      Session: it.session_id && sessionLink(it.session_id),
      Approval:
        it.approval &&
        h("a", { class: "mono", href: toApproval(it.approval) }, format.short(it.approval)),
    }),
    picture && topic("Where its arguments came from", picture),
    request &&
      topic(
        "Request",
        request.redacted && h("p", "muted", "Secrets or long content were taken out of this copy."),
        payloadView(request.params.payload),
      ),
    modifications && topic("Edits", editsView(modifications)),
    h(
      "details",
      "",
      h("summary", "", "The record as JSON"),
      block(JSON.stringify(it.record, null, 2)),
    ),
  );
}

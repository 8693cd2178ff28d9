// What a session's agent is made of.

import * as api from "../lib/api.js";
import { h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { openDialog } from "./dialog.js";
import { payloadView } from "./payload.js";
import { awaited, card, nothing } from "./pieces.js";

/** @import { Agbom, Component } from "../lib/types.js" */

/** A type with more components than this starts closed. */
const FEW = 6;

/** @param {string} session */
export const agbomCard = (session) =>
  card("AgBOM", null, h("div", "padded", awaited(api.agbom(session).then(inventory))));

/** @param {Agbom | null} agbom */
function inventory(agbom) {
  if (!agbom) return nothing("No inventory", "This session's client has sent none.");
  if (agbom.components.length === 0) return nothing("No components");
  const changed = new Set(agbom.x_new);
  /** @param {Component} component */
  const item = (component) => {
    const name = component.name ?? component.id;
    const click = () => openDialog("drawer", name, h("div", "", payloadView(component)));
    return h(
      "button",
      { class: "component", click },
      h("span", "code clipped", name),
      changed.has(component.id) && h("span", "badge neutral", "New or changed"),
      h("span", "muted clipped", component.version ?? component.provider),
    );
  };
  const groups = [...Map.groupBy(agbom.components, ({ type }) => type)].map(
    ([type, components]) => {
      const title = format
        .capital(format.words(type))
        .replace(/^(Mcp|A2a)/u, (it) => it.toUpperCase());
      const summary = h(
        "summary",
        "",
        title,
        h("span", "muted", ` ${format.number(components.length)}`),
      );
      return h("details", { open: components.length <= FEW }, summary, components.map(item));
    },
  );
  return h("div", "stack", groups);
}

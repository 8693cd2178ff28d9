// Small things that several pages show.

import { fill, h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { toDecisions, toSession } from "../lib/places.js";
import { revealed } from "../lib/text.js";
import { icon } from "./icons.js";

/** @import { Children } from "../lib/dom.js" */
/** @import { Decision } from "../lib/types.js" */

/** @param {Decision} decision */
export const verdict = (decision) =>
  h("span", `badge ${decision}`, icon(decision), format.capital(decision));

/** @param {string} standing */
export const status = (standing) => h("span", `badge ${standing}`, format.capital(standing));

/** @param {string[]} rules */
export const ruleLinks = (rules) =>
  h(
    "span",
    "tags",
    rules.map((rule) => h("a", { class: "tag", href: toDecisions({ rule }) }, rule)),
  );

/** @param {string} id */
export const sessionLink = (id) => h("a", { class: "mono", href: toSession(id) }, format.short(id));

/** @param {string} agent */
export const agentLink = (agent) => h("a", { href: toDecisions({ agent }) }, agent);

/** @param {string} at */
export const time = (at) => h("time", { datetime: at, title: at }, format.moment(at));

/** Text at its full length, line for line. @param {string} text */
export const block = (text) => h("pre", "block", revealed(text, { isBlock: true }));

/** What a rule quotes is set as code. The backticks stay, as a shell reads them. @param {string} text */
export const prose = (text) =>
  h(
    "p",
    "",
    text.split(/(`[^`]+`)/u).map((part, index) => (index % 2 ? h("span", "code", part) : part)),
  );

/** A list in which the arrow keys move from row to row. @type {(kind: string, rows?: Node[]) => HTMLElement} */
export const rowList = (kind, rows) => h("ol", { class: kind, keydown: moveFocus }, rows);

/** @param {Event} event */
function moveFocus(event) {
  if (!(event instanceof KeyboardEvent && event.target instanceof Element)) return;
  const item = event.target.closest("li");
  const next = { ArrowDown: item?.nextElementSibling, ArrowUp: item?.previousElementSibling }[
    event.key
  ];
  const target = next?.querySelector("button, a");
  if (event.defaultPrevented || !(target instanceof HTMLElement)) return;
  event.preventDefault();
  target.focus();
}

/** @type {(title: Children, aside: Children, ...body: Children[]) => HTMLElement} */
export const card = (title, aside, ...body) =>
  h("section", "card", h("header", "", h("h2", "", title), aside), ...body);

/** @type {(title: string, ...body: Children[]) => HTMLElement} */
export const topic = (title, ...body) => h("section", "topic", h("h3", "", title), ...body);

/** @type {(title: Children, subtitle: Children, ...tools: Children[]) => HTMLElement} */
export const heading = (title, subtitle, ...tools) =>
  h(
    "header",
    "heading",
    h("div", "", h("h1", "", title), h("p", "muted", subtitle)),
    h("div", "tools", ...tools),
  );

/** Names and values. Those without a value are left out. @param {Record<string, Children>} values */
export const facts = (values) =>
  h(
    "dl",
    "facts",
    Object.entries(values).map(
      ([name, value]) => value && h("div", "", h("dt", "", name), h("dd", "", value)),
    ),
  );

/** @type {(title: string, advice?: Children) => HTMLElement} */
export const nothing = (title, advice) =>
  h("div", "nothing", h("strong", "", title), h("p", "muted", advice));

/** @param {unknown} error */
export const messageOf = (error) =>
  `${format.capital(error instanceof Error ? error.message : String(error))}.`;

/** @param {unknown} error */
export const failure = (error) => h("p", { class: "failure", role: "alert" }, messageOf(error));

/**
 * An element that shows what `content` comes to, or why it failed.
 * @param {Promise<Children>} content
 */
export function awaited(content, meanwhile = "Loading…") {
  const element = h("div", "awaited", h("p", "waiting muted", meanwhile));
  void content.catch(failure).then((children) => fill(element, children));
  return element;
}

/**
 * Runs what a form does, with the form disabled meanwhile and a fault shown in `notice`.
 * @param {HTMLFieldSetElement} fields
 * @param {HTMLElement} notice
 * @param {() => Promise<unknown>} work
 */
export async function submitting(fields, notice, work) {
  const focused = document.activeElement;
  fill(notice);
  fields.disabled = true;
  await work().catch((error) => fill(notice, failure(error)));
  fields.disabled = false;
  if (focused instanceof HTMLElement) focused.focus();
}

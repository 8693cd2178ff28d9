// A step's payload in full: every member, with a call's arguments out of their wrappers.

import { h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { block } from "./pieces.js";

/** @import { Edits } from "../lib/types.js" */

const LIKE_JSON = /^\s*(?:[[{]|(?:-?\d[\d.e+-]*|true|false|null)\s*$)/u;

/** @param {unknown} payload */
export function payloadView(payload) {
  const members = entries(payload) ?? [["payload", payload]];
  const [own, given] = [
    members.filter(([name]) => name !== "arguments"),
    memberOf(payload, "arguments"),
  ];
  const listed = entries(given);
  return h(
    "div",
    "payload",
    own.map(([name, value]) =>
      field(
        name,
        name === "tool" && entries(value)?.length === 1
          ? (memberOf(value, "name") ?? value)
          : value,
      ),
    ),
    listed?.map(([name, data]) =>
      field(
        name,
        memberOf(data, "value") === undefined ? data : memberOf(data, "value"),
        "argument",
      ),
    ),
    !listed && given !== undefined && field("arguments", given),
  );
}

/** @param {Edits} edits */
export const editsView = ({ parameter_overrides = {}, ...others }) =>
  h(
    "div",
    "payload",
    Object.entries(parameter_overrides).map(([name, value]) => field(name, value, "sets")),
    Object.entries(others).map(([name, value]) => field(name, value)),
  );

/**
 * A text's size is given too, so that padding cannot hide that there is more. One that could pass
 * for a number or a list is said to be a text.
 * @param {string} name
 * @param {unknown} value
 * @param {string} [kind]
 */
export function field(name, value, kind) {
  const text = typeof value === "string" ? value : JSON.stringify(value, null, 2);
  const lines = text.split("\n").length;
  const size =
    (lines > 1 || text.length > 200) &&
    `${format.counted(lines, "line")}, ${format.counted(text.length, "character")}`;
  const type = text === value && LIKE_JSON.test(text) && "a text";
  const label = h(
    "div",
    "label",
    kind && h("span", "muted", kind),
    h("span", "code", name),
    h("span", "size muted", [type, size].filter(Boolean).join(", ")),
  );
  return h("div", "member", label, block(text));
}

/** @type {(value: unknown) => [string, unknown][] | undefined} */
const entries = (value) =>
  value && typeof value === "object" && !Array.isArray(value) ? Object.entries(value) : undefined;

/** @type {(value: unknown, name: string) => unknown} */
const memberOf = (value, name) => entries(value)?.find(([key]) => key === name)?.[1];

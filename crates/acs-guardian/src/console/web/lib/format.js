// Numbers, times and names, for people.

/** @import { Counts, Target } from "./types.js" */

// One locale, since others put invisible spaces and direction marks into these.
const NUMBER = new Intl.NumberFormat("en");
const COMPACT = new Intl.NumberFormat("en", { notation: "compact" });
const DAY = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short" });
const MINUTE = new Intl.DateTimeFormat("en-GB", { timeStyle: "short" });
const SECOND = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" });

export const number = NUMBER.format;
export const compact = COMPACT.format;
export const day = DAY.format;
export const minute = MINUTE.format;

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {Counts} counts */
export const total = (counts) => Object.values(counts).reduce((sum, count) => sum + count, 0);

/** @param {string} at */
export function moment(at) {
  const date = new Date(at);
  const isToday = date.toDateString() === new Date().toDateString();
  return isToday ? SECOND.format(date) : `${day(date)} ${minute(date)}`;
}

/** @param {string} until */
export function timeLeft(until) {
  const seconds = Math.floor((Date.parse(until) - Date.now()) / 1000);
  if (seconds >= 7200) return `${Math.floor(seconds / 3600)} h left`;
  return seconds >= 120 ? `${Math.floor(seconds / 60)} min left` : `${Math.max(seconds, 0)} s left`;
}

/** @param {string} id */
export const short = (id) => id.slice(0, 8);

const METHODS = new Map([
  ["steps/toolCallRequest", "Tool call"],
  ["steps/toolCallResult", "Tool result"],
  ["agbom/snapshot", "Inventory"],
  ["agbom/changed", "Inventory change"],
  ["operator/approve", "Approval"],
  ["operator/deny", "Refusal"],
  ["operator/expire", "Expiry"],
  ["operator/halt", "Halt"],
  ["operator/resume", "Resumption"],
  ["operator/untaint", "Taint cleared"],
]);

/** @param {string} name */
export function method(name) {
  const hook = /^steps\/(\w+)$/u.exec(name)?.[1];
  const spaced = hook?.replaceAll(/(?=[A-Z])/gu, " ").toLowerCase();
  return METHODS.get(name) ?? (spaced ? capital(spaced) : name);
}

/** @param {string} name */
export const words = (name) => name.replaceAll("_", " ");

/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {Target} what */
export function target(what) {
  if (what === "all") return "every agent";
  return "agent" in what ? `agent ${what.agent}` : `session ${short(what.session)}`;
}

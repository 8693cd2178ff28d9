// The one way in which anything enters the page. A string only ever becomes revealed text.

import { plain, revealed } from "./text.js";

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Child | Child[]} Children */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: Event) => unknown)>} Attributes */

/**
 * Makes an element. An attribute whose value is a function listens for the event of that name.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes | string} [attributes] Or only its classes.
 * @param {Children[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  set(element, typeof attributes === "string" ? { class: attributes } : attributes);
  fill(element, ...children);
  return element;
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {SVGElement[]} children
 */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  set(element, attributes);
  element.append(...children);
  return element;
}

/**
 * Replaces what an element holds.
 * @param {Element} element
 * @param {Children[]} children
 */
export function fill(element, ...children) {
  const nodes = document.createDocumentFragment();
  for (const child of children.flat()) {
    if (child) nodes.append(typeof child === "string" ? revealed(child) : child);
  }
  element.replaceChildren(nodes);
}

/**
 * Gives a function that fills `element` from data, unless the data is as it was. So polling
 * disturbs neither the focus nor a selection.
 * @template Data
 * @param {Element} element
 * @param {(data: Data) => Children} draw
 * @returns {(data: Data) => void}
 */
export function drawing(element, draw) {
  let drawn = "";
  return (data) => {
    const next = JSON.stringify(data);
    if (next === drawn) return;
    drawn = next;
    const key = element.contains(document.activeElement) && keyOf(document.activeElement);
    fill(element, draw(data));
    const keyed = key ? [...element.querySelectorAll("[data-key]")] : [];
    const focused = keyed.find((it) => keyOf(it) === key);
    if (focused instanceof HTMLElement) focused.focus({ preventScroll: true });
  };
}

/**
 * Sets custom properties, which the content security policy allows where it forbids `style`.
 * @template {HTMLElement} Sized
 * @param {Sized} element
 * @param {Record<string, number>} values
 */
export function sized(element, values) {
  for (const [name, value] of Object.entries(values)) {
    element.style.setProperty(`--${name}`, String(value));
  }
  return element;
}

/** @param {Element | null} element */
const keyOf = (element) => element?.getAttribute("data-key");

/**
 * @param {Element} element
 * @param {Attributes} attributes
 */
function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (name.startsWith("aria-") && value !== undefined)
      element.setAttribute(name, plain(String(value)));
    else if (value === true) element.setAttribute(name, "");
    else if (value !== undefined && value !== false)
      element.setAttribute(name, plain(String(value)));
  }
}

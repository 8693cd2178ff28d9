// What is shown over a page. The browser keeps the focus inside it, and closes it on Escape.

import { h } from "../lib/dom.js";
import { icon } from "./icons.js";

/**
 * @param {"drawer" | "prompt"} kind
 * @param {string} title
 * @param {Node} content
 */
export function openDialog(kind, title, content) {
  /** @type {() => void} */
  const close = () => dialog.close();
  const closer = h(
    "button",
    { class: "quiet", "aria-label": "Close", click: close },
    icon("close"),
  );
  const dialog = h(
    "dialog",
    { class: kind, "aria-label": title, closedby: "any" },
    h("header", "", h("h2", "", title), closer),
    content,
  );
  addEventListener("hashchange", close);
  dialog.addEventListener("close", () => {
    removeEventListener("hashchange", close);
    dialog.remove();
  });
  document.body.append(dialog);
  dialog.showModal();
  return close;
}

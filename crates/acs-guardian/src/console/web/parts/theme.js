// Light or dark: as the system says, until the button is pressed.

import { h } from "../lib/dom.js";
import { icon } from "./icons.js";

const { dataset } = document.documentElement;

export function restoreTheme() {
  dataset.theme = localStorage.getItem("theme") ?? "system";
}

export function themeButton() {
  const click = () => {
    const systems = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const next =
      (dataset.theme === "system" ? systems : dataset.theme) === "dark" ? "light" : "dark";
    localStorage.setItem("theme", next === systems ? "system" : next);
    restoreTheme();
  };
  const name = "Switch between light and dark";
  return h("button", { class: "quiet", "aria-label": name, title: name, click }, icon("theme"));
}

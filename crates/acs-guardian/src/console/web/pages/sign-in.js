// Signing in, by token or by passphrase.

import * as api from "../lib/api.js";
import { h } from "../lib/dom.js";
import { brand } from "../parts/frame.js";
import { failure, submitting } from "../parts/pieces.js";

/** @param {{ notice?: Node, back?: () => void }} [options] */
export function signInPage({ notice: said, back } = {}) {
  const secret = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const name = h("input", {
    autocomplete: "username",
    autocapitalize: "none",
    spellcheck: "false",
  });
  const notice = h(
    "div",
    "",
    isSecureContext ? said : failure("a credential is sent only over HTTPS or loopback"),
  );
  const fields = h(
    "fieldset",
    { class: "stack", disabled: !isSecureContext },
    h("label", "field", "Token or passphrase", secret),
    h("label", "field", "Name (not needed with a token)", name),
    notice,
    h("button", "primary", "Sign in"),
    back && h("button", { type: "button", click: back }, "Go back"),
  );
  /** @param {Event} event */
  const submit = (event) => {
    event.preventDefault();
    void submitting(fields, notice, () => api.signIn(name.value.trim(), secret.value));
  };
  queueMicrotask(() => secret.focus());
  return h(
    "main",
    "entrance",
    brand(),
    h(
      "form",
      { class: "card padded stack roomy", submit },
      h("h1", "", "Sign in to the console"),
      fields,
    ),
    h(
      "p",
      "muted",
      "On the Guardian's machine, ",
      h("code", "", "acs keys approver NAME"),
      " makes a token.",
    ),
  );
}

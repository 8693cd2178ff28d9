// The operator API.

import * as credentials from "./credentials.js";

/** @import * as T from "./types.js" */

// Relative, so that a proxy may serve the Guardian under a path.
const ROOT = new URL("../operator/v1/", document.baseURI);
const PATIENCE_MS = 120_000;
const part = encodeURIComponent;

/**
 * @template Answer
 * @param {string} path
 * @param {{ query?: Record<string, string | number | undefined>, body?: object, authorization?: string }} [options]
 * @returns {Promise<Answer>}
 */
async function call(path, { query = {}, body, authorization } = {}) {
  const url = new URL(path, ROOT);
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined && value !== "") url.searchParams.set(name, String(value));
  }
  const credential = credentials.current();
  const response = await fetch(url, {
    headers: { authorization: authorization ?? `Bearer ${credential}` },
    signal: AbortSignal.timeout(PATIENCE_MS),
    ...(body && { method: "POST", body: JSON.stringify(body) }),
  }).catch(() => {
    throw new Error("the Guardian does not answer");
  });
  if (response.ok) return response.json();
  if (response.status === 401 && !authorization) credentials.forget(credential);
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.error ?? `the Guardian answered with status ${response.status}`);
}

/**
 * Trades a token, or a name and its passphrase, for a ticket. Only the ticket is kept.
 * @param {string} name
 * @param {string} secret
 */
export async function signIn(name, secret) {
  const pair = String.fromCodePoint(...new TextEncoder().encode(`${name}:${secret}`));
  const isToken = !name || secret.trim().startsWith("acs_approver_");
  const authorization = isToken ? `Bearer ${part(secret.trim())}` : `Basic ${btoa(pair)}`;
  /** @type {{ ticket: string }} */
  const { ticket } = await call("sign-in", { body: {}, authorization });
  credentials.keepTicket(ticket);
}

export async function signOut() {
  const ticket = credentials.current();
  await call("sign-out", { body: {} }).finally(() => credentials.forget(ticket));
}

/** @type {() => Promise<T.Me>} */
export const me = () => call("me");

/** @type {(query: T.Filter & { before?: number, after?: number }) => Promise<T.Lines>} */
export const records = (query) => call("records", { query });

/** @type {(number: number) => Promise<T.Particulars>} */
export const record = (number) => call(`records/${number}`);

/** @type {(span: T.Span) => Promise<T.Activity>} */
export const activity = (span) => call("activity", { query: { span } });

/** @type {(before?: number) => Promise<{ sessions: T.Session[], next?: number }>} */
export const sessions = (before) => call("sessions", { query: { before } });

/** @type {(id: string) => Promise<T.Session>} */
export const session = (id) => call(`sessions/${part(id)}`);

/** @type {(id: string) => Promise<T.Agbom | null>} */
export const agbom = (id) => call(`sessions/${part(id)}/agbom`);

/** @type {(id: string) => Promise<T.Verification>} */
export const verification = (id) => call(`sessions/${part(id)}/verification`);

/** @type {(after: number) => Promise<{ approvals: T.Approval[], next: number, more: boolean }>} */
export const approvals = (after) => call("approvals", { query: { after } });

/** @type {(id: string) => Promise<T.Dossier>} */
export const approval = (id) => call(`approvals/${part(id)}`);

/** @type {(id: string, answer: "approve" | "deny", remarks: { comment?: string, scope?: string }) => Promise<T.Approval>} */
export const answer = (id, answer, body) => call(`approvals/${part(id)}/${answer}`, { body });

/** @type {() => Promise<T.Halt[]>} */
export const halts = () => call("halts");

/** @type {(order: "halt" | "resume", target: T.Target, reason?: string) => Promise<T.Halt[]>} */
export const order = (order, target, reason) => call(order, { body: { target, reason } });

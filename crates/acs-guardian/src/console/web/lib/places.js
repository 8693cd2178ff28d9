// The console's addresses. All are fragments, so none can lead off the page.

/** @import { Filter } from "./types.js" */

export function currentPlace() {
  const [path = "", query] = location.hash.split("?");
  const [, section = "", id = ""] = path.split("/");
  return { section, id: /^[\da-f-]+$/iu.test(id) ? id : "", query: new URLSearchParams(query) };
}

/** @param {Filter & { span?: string }} filter */
export function toDecisions(filter = {}) {
  const query = new URLSearchParams(Object.entries(filter).filter(([, value]) => value));
  return query.size > 0 ? `#/decisions?${query}` : "#/decisions";
}

export const toSession = (id = "") => `#/sessions/${encodeURIComponent(id)}`;

export const toApproval = (id = "") => `#/approvals/${encodeURIComponent(id)}`;

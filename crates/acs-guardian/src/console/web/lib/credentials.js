// What this tab presents to the API. A browser never sends it unasked, as it would a cookie, so
// another site cannot act with it.

const TICKET = "ticket";
const OWNERS_KEY = "owner";
const changes = new EventTarget();

export const current = () => sessionStorage.getItem(TICKET) ?? sessionStorage.getItem(OWNERS_KEY);

/** @param {() => void} listener */
export const onChange = (listener) => changes.addEventListener("change", listener);

/** @param {string} ticket */
export function keepTicket(ticket) {
  sessionStorage.setItem(TICKET, ticket);
  changes.dispatchEvent(new Event("change"));
}

/** @param {string | null} credential */
export function forget(credential) {
  for (const name of [TICKET, OWNERS_KEY]) {
    if (credential === null || sessionStorage.getItem(name) !== credential) continue;
    sessionStorage.removeItem(name);
    changes.dispatchEvent(new Event("change"));
  }
}

/** Moves the key of a link from `acs console` out of the address. Says whether there was one. */
export function takeOwnersKey() {
  const key = /^#key=(\w+)$/u.exec(location.hash)?.[1];
  if (!key) return false;
  sessionStorage.setItem(OWNERS_KEY, key);
  history.replaceState(null, "", location.pathname);
  return true;
}

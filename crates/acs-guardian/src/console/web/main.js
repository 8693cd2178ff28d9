// Finds out who is looking, and shows the page that the address names.

import * as api from "./lib/api.js";
import * as credentials from "./lib/credentials.js";
import { fill } from "./lib/dom.js";
import { currentPlace } from "./lib/places.js";
import { approvalsPage } from "./pages/approvals.js";
import { decisionsPage } from "./pages/decisions.js";
import { sessionPage } from "./pages/session.js";
import { sessionsPage } from "./pages/sessions.js";
import { signInPage } from "./pages/sign-in.js";
import { frame } from "./parts/frame.js";
import { failure } from "./parts/pieces.js";
import { restoreTheme } from "./parts/theme.js";

/** @import { Me, View } from "./lib/types.js" */

let visit = new AbortController();

/** Begins anew, as after signing in or out. */
async function start() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  credentials.takeOwnersKey();
  if (!credentials.current()) return fill(document.body, signInPage());
  try {
    const me = await api.me();
    if (!signal.aborted) browse(me, signal);
  } catch (error) {
    if (!signal.aborted) fill(document.body, signInPage({ notice: failure(error) }));
  }
}

/**
 * @param {Me} me
 * @param {AbortSignal} signal
 */
function browse(me, signal) {
  const signIn = () => {
    visit.abort();
    fill(document.body, signInPage({ back: start }));
  };
  const { element, show } = frame({ me, signal, signIn });
  let page = new AbortController();
  const go = () => {
    if (credentials.takeOwnersKey()) return void start();
    page.abort();
    page = new AbortController();
    const { section, id, query } = currentPlace();
    /** @type {View} */
    const view = { me, signIn, signal: AbortSignal.any([signal, page.signal]) };
    if (section === "approvals") show(section, approvalsPage(view, id));
    else if (section === "sessions") show(section, id ? sessionPage(view, id) : sessionsPage(view));
    else show("decisions", decisionsPage(view, query));
  };
  fill(document.body, element);
  addEventListener("hashchange", go, { signal });
  go();
}

restoreTheme();
credentials.onChange(start);
await start();

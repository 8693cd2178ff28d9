// What is around every page: the navigation, who is signed in, and what needs attention.

import * as api from "../lib/api.js";
import { drawing, fill, h } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { onPolled, poll } from "../lib/polling.js";
import { haltBanners } from "./halts.js";
import { icon } from "./icons.js";
import { messageOf } from "./pieces.js";
import { themeButton } from "./theme.js";

/** @import { View } from "../lib/types.js" */

const POLL_MS = 2000;
const SECTIONS = /** @type {const} */ (["decisions", "sessions", "approvals"]);

export const brand = () =>
  h(
    "div",
    "brand",
    h("img", { src: "icon.svg", alt: "" }),
    h("strong", "", "acs"),
    h("span", "muted", "Guardian"),
  );

/** @param {View} view */
export function frame(view) {
  const waiting = h("span", "count");
  const links = SECTIONS.map((section) =>
    h(
      "a",
      { href: `#/${section}` },
      icon(section),
      format.capital(section),
      section === "approvals" && waiting,
    ),
  );
  void poll(POLL_MS, view.signal, async () => {
    const { approvals, more } = await api.approvals(0);
    fill(waiting, (approvals.length > 0 || more) && `${approvals.length}${more ? "+" : ""}`);
  });

  const page = h("main", { tabindex: -1 });
  const element = h(
    "div",
    "frame",
    h("aside", "side", brand(), h("nav", { "aria-label": "Pages" }, links), account(view)),
    h("div", "content", staleness(view), haltBanners(view), page),
  );
  /** @type {(section: string, content: Node) => void} */
  const show = (section, content) => {
    links.forEach(
      (link, index) => (link.ariaCurrent = SECTIONS[index] === section ? "page" : null),
    );
    document.title = `${format.capital(section)} · acs console`;
    fill(page, content);
    page.focus({ preventScroll: true });
    scrollTo(0, 0);
  };
  return { element, show };
}

/** @param {View} view */
function account({ me, signIn }) {
  // Whatever the Guardian says, this tab has forgotten its ticket.
  const signOut = () => api.signOut().catch(() => {});
  return h(
    "div",
    "account",
    h(
      "div",
      "who",
      h("strong", "", me.name ?? "Owner"),
      h("span", "muted", me.role ? format.capital(me.role) : "Can halt"),
    ),
    themeButton(),
    me.name
      ? h(
          "button",
          { class: "quiet", "aria-label": "Sign out", title: "Sign out", click: signOut },
          icon("leave"),
        )
      : h("button", { click: signIn }, "Sign in"),
  );
}

/** A page that has stopped updating must not pass for a quiet one. @param {View} view */
function staleness({ signal }) {
  const element = h("div", { class: "banners", role: "alert" });
  const draw = drawing(
    element,
    (/** @type {string} */ message) =>
      message &&
      h(
        "div",
        "banner stale",
        icon("defer"),
        h("p", "", h("strong", "", "Not up to date. "), message),
      ),
  );
  onPolled(signal, (fault) => draw(fault ? messageOf(fault) : ""));
  return element;
}

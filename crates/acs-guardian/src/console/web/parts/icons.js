// Line icons on a grid of 24.

import { svg } from "../lib/dom.js";

const RING = "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0";
const SHIELD = "M12 3l8 3v6c0 4.6-3.3 7.7-8 9-4.7-1.3-8-4.4-8-9V6z";
const PATHS = {
  allow: "M5 12.5l4.5 4.5L19 7.5",
  modify: "M4 20l1-4.5L16 4.5l3.5 3.5-11 11zM13.5 7l3.5 3.5",
  ask: "M8 8.5a4 4 0 1 1 6.2 3.3c-1.4 1-2.2 1.5-2.2 3.2M12 19.5v.1",
  defer: `${RING}M12 7v5l3 2`,
  deny: `${RING}M5.7 5.7l12.6 12.6`,
  decisions: "M3 12h4l3-8 4 16 3-8h4",
  sessions: "M4 6h.1M4 12h.1M4 18h.1M9 6h11M9 12h11M9 18h7",
  approvals: "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5",
  halt: "M8.5 3h7L21 8.5v7L15.5 21h-7L3 15.5v-7zM8 12h8",
  verified: `${SHIELD}M8.5 12l2.5 2.5 4.5-5`,
  broken: `${SHIELD}M12 8v4.5M12 16v.1`,
  search: "M4 11a7 7 0 1 0 14 0a7 7 0 1 0-14 0M16 16l4.5 4.5",
  close: "M6 6l12 12M18 6L6 18",
  theme: "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5z",
  leave: "M10 4H5v16h5M15 8l4 4-4 4M19 12H9",
  back: "M14 6l-6 6 6 6",
};

/** @param {keyof typeof PATHS} name */
export const icon = (name) =>
  svg(
    "svg",
    { class: "icon", viewBox: "0 0 24 24", "aria-hidden": true },
    svg("path", { d: PATHS[name] }),
  );

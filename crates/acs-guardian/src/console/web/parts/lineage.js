// The way from each source of data to the argument that it reached, as a graph.

import { h, sized, svg } from "../lib/dom.js";
import * as format from "../lib/format.js";
import { toDecisions } from "../lib/places.js";

/** @import { Lineage, Particulars, Source } from "../lib/types.js" */
/** @typedef {{ key: string, kind: string, name: string, note: string, tone: string, step?: string }} Stop */
/** @typedef {{ stops: Stop[], tone: string }} Way */

const [WIDTH, HEIGHT, ACROSS, DOWN] = [184, 72, 48, 12];
const INDIRECT = "neutral indirect";
/** @type {Record<string, string | undefined>} */
const TONES = { untrusted: "deny", user: "allow", trusted: "allow" };

/** Gives nothing for a step without lineage. @param {Particulars} step */
export function lineagePicture({ lineage, decision, subject }) {
  const [tool = ""] = subject.split(" ");
  const call = {
    key: "call",
    kind: "This call",
    name: tool,
    note: format.capital(decision),
    tone: decision,
  };
  const ways = lineage ? waysOf(lineage, call) : [];
  if (ways.length === 0) return undefined;

  const { places, columns, rows } = layOut(ways);
  const [width, height] = [columns * (WIDTH + ACROSS) - ACROSS, rows * (HEIGHT + DOWN) - DOWN];
  const edges = ways.flatMap(({ stops, tone }) =>
    stops
      .slice(1)
      .map((stop, index) => edge(places.get(stops[index].key), places.get(stop.key), tone)),
  );
  const nodes = [...places.values()].map(({ stop: { kind, name, note, tone }, x, y }) => {
    const texts = [h("span", "kind", kind), h("strong", "code", name), h("span", "note", note)];
    return sized(h("div", { class: `node ${tone}`, title: `${name}: ${note}` }, texts), {
      x,
      y,
      width: WIDTH,
      height: HEIGHT,
    });
  });
  const told = ways.map(({ stops }) =>
    stops.map(({ kind, name, note }) => `${kind} ${name} (${note})`).join(" to "),
  );
  const lines = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none" },
    ...edges,
  );
  const canvas = sized(h("div", "canvas", lines, nodes), { span: width, height });
  const links = [...places.values()].map(
    ({ stop: { name, step } }) =>
      step && h("a", { href: toDecisions({ text: step }) }, `Find the ${name} step`),
  );
  const isIndirect = ways.every(({ tone }) => tone === INDIRECT);
  return h(
    "figure",
    "topic",
    h("div", { class: "lineage", role: "img", tabindex: 0, "aria-label": told.join(". ") }, canvas),
    h(
      "figcaption",
      "tags muted",
      isIndirect && "The agent had read this before. No argument was traced to it.",
      links,
    ),
  );
}

/** @type {(lineage: Lineage, call: Stop) => Way[]} */
function waysOf({ flows, leaks, taint }, call) {
  /** @type {(path: Source[], name: string, note: string, tone: string) => Way} */
  const way = (path, name, note, tone) => {
    const argument = { key: JSON.stringify([name, note]), kind: "Argument", name, note, tone };
    return { stops: [...path.map((source) => stopAt(source, tone)), argument, call], tone };
  };
  // What the model made up itself came from nowhere.
  const telling = flows.filter(({ role, trust }) => role !== "content" || trust === "untrusted");
  const ways = [
    ...telling.map(({ path, argument, role, trust }) =>
      way(path, argument, `${role}, ${trust}`, TONES[trust] ?? "neutral"),
    ),
    ...leaks.map(({ path, argument }) => way(path, argument, "private data", "ask")),
  ];
  if (taint && !ways.some(({ stops }) => stops.some(({ key }) => key === keyOf(taint.first)))) {
    ways.push({
      stops: [{ ...stopAt(taint.first, "neutral"), note: "first text by others" }, call],
      tone: INDIRECT,
    });
  }
  return ways;
}

/** @param {Source} source */
const keyOf = (source) => `source ${source.id}`;

/** @type {(source: Source, tone: string) => Stop} */
const stopAt = (source, tone) => ({
  key: keyOf(source),
  kind: source.name ? format.capital(format.words(source.origin)) : "Source",
  name: source.name ?? format.words(source.origin),
  note: `step ${format.short(source.step)}`,
  tone,
  step: source.step,
});

/** Each stop is as far to the left as its longest way to the call. @param {Way[]} ways */
function layOut(ways) {
  /** @type {Map<string, { stop: Stop, depth: number }>} */
  const depths = new Map();
  for (const { stops } of ways) {
    stops.toReversed().forEach((stop, index) => {
      const known = depths.get(stop.key) ?? { stop, depth: stop.key.startsWith("source") ? 2 : 0 };
      depths.set(stop.key, { stop: known.stop, depth: Math.max(index, known.depth) });
    });
  }
  const layers = [...Map.groupBy(depths.values(), ({ depth }) => depth)].toSorted(
    ([a], [b]) => b - a,
  );
  const rows = Math.max(...layers.map(([, layer]) => layer.length));
  const placed = layers.flatMap(([, layer], column) =>
    layer.map(({ stop }, row) => ({
      stop,
      x: column * (WIDTH + ACROSS),
      y: (row + (rows - layer.length) / 2) * (HEIGHT + DOWN),
    })),
  );
  return {
    places: new Map(placed.map((place) => [place.stop.key, place])),
    columns: layers.length,
    rows,
  };
}

/** @type {(from: { x: number, y: number } | undefined, to: { x: number, y: number } | undefined, tone: string) => SVGElement} */
function edge(from = { x: 0, y: 0 }, to = from, tone) {
  const [x1, y1, x2, y2] = [from.x + WIDTH, from.y + HEIGHT / 2, to.x - 2, to.y + HEIGHT / 2];
  const bend = x2 - ACROSS / 2;
  const curve = `M${x1} ${y1}H${x2 - ACROSS + 2}C${bend} ${y1} ${bend} ${y2} ${x2 - 6} ${y2}H${x2}`;
  return svg("path", { class: `edge ${tone}`, d: `${curve}m-5 -4l5 4l-5 4` });
}

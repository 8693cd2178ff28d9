// Showing text that an agent wrote: every character that would not be seen, or that would change
// how its neighbours are seen, is spelled out.

const UNSEEN = String.raw`[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\ufffc]`;
const IN_LINE = new RegExp(`(?:(?! )${UNSEEN}){1,64}`, "gu");
const IN_BLOCK = new RegExp(`(?:(?![ \\n\\t])${UNSEEN}){1,64}`, "gu");
/** Beyond this many in one text they are spelled without an element each, or the page could hang. */
const MAX_MARKS = 2000;

/** @param {string} character */
const spell = (character) =>
  character === "\n"
    ? "↵"
    : `U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0")}`;

/** @param {string} run */
const spellAll = (run) => Array.from(run, spell).join(" ");

/**
 * For where there can be no elements, as in an attribute.
 * @param {string} text
 */
export const plain = (text, unseen = IN_LINE) =>
  text.replace(unseen, (run) => `⟨${spellAll(run)}⟩`);

/**
 * Text nodes, and a mark for each run of unseen characters. A block keeps its lines and tabs.
 * @param {string} text
 */
export function revealed(text, { isBlock = false } = {}) {
  const unseen = isBlock ? IN_BLOCK : IN_LINE;
  const nodes = document.createDocumentFragment();
  let [done, marks] = [0, 0];
  for (const { 0: run, index } of text.matchAll(unseen)) {
    if (++marks > MAX_MARKS) break;
    const mark = document.createElement("mark");
    mark.className = /^\n+$/u.test(run) ? "break" : "unseen";
    mark.textContent = spellAll(run);
    nodes.append(text.slice(done, index), mark);
    done = index + run.length;
  }
  nodes.append(plain(text.slice(done), unseen));
  return nodes;
}

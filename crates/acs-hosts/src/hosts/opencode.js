// @ts-check
// Written by `acs install opencode`, which overwrites any change. It passes each hook on to acs.
import { execFile } from "node:child_process";

/** @type {string[]} */
const COMMAND = [];
const TIMEOUT_MS = 30_000;
const EVENTS = ["session.created", "session.compacted", "session.idle"];

/**
 * @typedef {Record<string, unknown>} Members
 * @typedef {{ error?: string, replace?: Members, warning?: string }} Reply
 * @typedef {{ showToast(options: { body: Members }): Promise<unknown> }} Screen
 */

/**
 * @param {Members} event
 * @returns {Promise<Reply>}
 */
function run(event) {
  const [program = "acs", ...words] = COMMAND;
  return new Promise((resolve, reject) => {
    const limits = { timeout: TIMEOUT_MS, maxBuffer: 2 ** 28 };
    const child = execFile(program, words, limits, (error, stdout, stderr) => {
      if (error) reject(new Error(`The acs hook failed: ${stderr || error.message}`));
      else resolve(stdout);
    });
    child.stdin?.on("error", reject).end(JSON.stringify(event));
  }).then((printed) => JSON.parse(printed || "{}"));
}

/** @param {{ directory: string, client: { tui: Screen } }} context */
export const Acs = async ({ directory, client }) => {
  /** @type {string[]} */
  let servers = [];
  // OpenCode does not wait for events, and a subagent's steps must not overtake its start.
  /** @type {Promise<unknown>} */
  let events = Promise.resolve();

  /** @param {string} message */
  const warn = (message) =>
    void client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {});

  /**
   * @param {string} hook
   * @param {Members} input
   * @param {Members} [output]
   * @param {Members} [target] What an edit changes. OpenCode sees only changes made in place.
   */
  async function pass(hook, input, output, target = output) {
    const reply = await run({ hook, cwd: directory, servers, input, output });
    if (reply.warning) warn(reply.warning);
    if (reply.error) throw new Error(reply.error);
    if (reply.replace && target) {
      for (const name of Object.keys(target)) delete target[name];
      Object.assign(target, reply.replace);
    }
  }

  /**
   * @param {string} hook
   * @returns {(input: Members, output: Members & { args?: Members }) => Promise<void>}
   */
  const gate = (hook) => async (input, output) => {
    await events;
    await pass(hook, input, output, hook === "tool.execute.before" ? output.args : output);
  };

  return {
    /** @param {{ mcp?: Record<string, { enabled?: boolean }> }} config */
    config: async ({ mcp = {} }) => {
      servers = Object.keys(mcp).filter((name) => mcp[name]?.enabled !== false);
    },
    /** @param {{ event: { type: string } }} news */
    event: async ({ event }) => {
      if (!EVENTS.includes(event.type)) return;
      events = events.then(() => pass("event", event)).catch((error) => warn(String(error)));
      await events;
    },
    "chat.message": gate("chat.message"),
    "tool.execute.before": gate("tool.execute.before"),
    "tool.execute.after": gate("tool.execute.after"),
    "experimental.text.complete": gate("experimental.text.complete"),
    /** @param {Members} input */
    "experimental.session.compacting": (input) =>
      pass("experimental.session.compacting", input).catch((error) => warn(String(error))),
  };
};

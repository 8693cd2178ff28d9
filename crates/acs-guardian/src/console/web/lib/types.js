// What the operator API gives, as far as the pages read it.

/** @typedef {"allow" | "modify" | "ask" | "defer" | "deny"} Decision */
/** @typedef {Partial<Record<Decision, number>>} Counts */
/** @typedef {"hour" | "day" | "week" | "month"} Span */
/** @typedef {"all" | { agent: string } | { session: string }} Target */
/** @typedef {{ target: Target, reason?: string, since: string, by?: string }} Halt */
/** @typedef {{ at: string, method: string, decision: Decision, subject: string }} Scene */
/** @typedef {{ raw?: string }} Intent */

/**
 * @typedef {object} Me
 * @property {string} [name] Absent for the owner of the home, as `role` is.
 * @property {"viewer" | "approver"} [role]
 * @property {string[]} profiles
 */

/**
 * What a page is given. Its work ends with `signal`.
 * @typedef {{ me: Me, signal: AbortSignal, signIn: () => void }} View
 */

/**
 * @typedef {Scene & {
 *   number: number, request_id: string, session_id?: string, agent_id: string, rules: string[],
 *   reason?: string, subagent?: string, approval?: string, has_lineage: boolean,
 * }} Line
 */
/** @typedef {{ decision?: string, rule?: string, agent?: string, session?: string, text?: string }} Filter */
/** @typedef {{ records: Line[], next?: number, newest: number }} Lines */
/** @typedef {{ redacted: boolean, params: { payload?: unknown } }} StoredRequest */
/** @typedef {{ principal: string, request?: StoredRequest, verdict: { modifications?: Edits } }} StoredRecord */
/** @typedef {Line & { record: StoredRecord, lineage?: Lineage }} Particulars */

/** @typedef {{ id: string, origin: string, name?: string, step: string }} Source */
/** @typedef {{ argument: string, role: string, trust: string, basis: string, path: Source[] }} Flow */
/** @typedef {{ flows: Flow[], leaks: { argument: string, path: Source[] }[], taint?: { first: Source } }} Lineage */

/**
 * @typedef {object} Activity
 * @property {string} since
 * @property {number} column_seconds
 * @property {Counts[]} columns
 * @property {{ rule: string, counts: Counts }[]} rules
 * @property {number} uncounted
 */

/**
 * @typedef {object} Session
 * @property {string} id
 * @property {string} agent_id
 * @property {string} principal
 * @property {string} [parent]
 * @property {string} [project]
 * @property {"open" | "halted" | "refused" | "ended"} standing
 * @property {number} steps
 * @property {string[]} profiles
 * @property {Intent} [intent]
 * @property {Scene} [latest]
 */

/** @typedef {{ id: string, type: string, name?: string, version?: string, provider?: string }} Component */
/** @typedef {{ components: Component[], x_new?: string[] }} Agbom */
/** @typedef {{ fault?: string, records: number, not_yet_logged: number, proved: string[], not_proved: string[] }} Verification */

/**
 * @typedef {object} Approval
 * @property {string} id
 * @property {string} status
 * @property {string} step_id
 * @property {string} expires_at
 * @property {Decision} decision
 * @property {string} session_id
 * @property {string} agent_id
 * @property {string} principal
 * @property {string} subject
 * @property {string[]} rules
 * @property {string} reason
 * @property {string} [question]
 * @property {string} [context]
 * @property {string} approver
 * @property {{ scope: string, capabilities: unknown[] }} [intent_extension]
 * @property {{ id: string }} [answered_by]
 * @property {string} [comment]
 */
/** @typedef {{ parameter_overrides?: Record<string, unknown> }} Edits */
/** @typedef {{ method: string, payload: unknown, cwd?: string, redacted: boolean, edits?: Edits }} Action */
/** @typedef {Approval & { action?: Action, intent?: Intent, story: Scene[] }} Dossier */

/** @type {readonly Decision[]} */
export const DECISIONS = ["allow", "modify", "ask", "defer", "deny"];

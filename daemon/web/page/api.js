// The daemon's API. The token travels only in a header, so no other site can make the browser send it.

/**
 * @typedef {{id: number, task: ?string, task_id: ?number, tag: ?string, reason: ?string, until: ?string}} Pause
 * @typedef {{id: number, task_id: number, status: string, scheduled_at: string, started_at: ?string, finished_at: ?string,
 *   attempt: number, slots: number, detail: ?string, node: ?string}} Run
 * @typedef {{name: string, help: string, kind: string, role: string}} Column
 * @typedef {{id: number, name: ?string}} Named
 * @typedef {Named & {version: ?string, enabled: boolean, state: string, stuck: boolean, tags: ?string, description: ?string,
 *   schedule: ?string, error: ?string, next_at: ?string, next: string[], pause: ?Pause, why: string, recent: string[],
 *   remarks: {level: string, message: string}[]} & Record<string, unknown>} Task
 * @typedef {{can_edit: boolean, running: number, waiting: number, pauses: Pause[]} &
 *   Record<"failing" | "invalid" | "stuck", (Named & {why: string})[]>} Status
 * @typedef {Record<string, string | number | null | undefined>} Query
 */

const TOKEN_KEY = "tickd-token";

/** Sentences come back in this zone. It is dropped if the daemon does not know it. */
let zone = Intl.DateTimeFormat().resolvedOptions().timeZone;

export class ApiError extends Error {
  /** @param {number} status @param {string} message @param {?string} field */
  constructor(status, message, field) {
    super(message);
    this.status = status;
    this.field = field;
  }
}

export const token = () => sessionStorage.getItem(TOKEN_KEY) ?? localStorage.getItem(TOKEN_KEY);

/** @param {string} value @param {boolean} lasting */
export const keepToken = (value, lasting) => (lasting ? localStorage : sessionStorage).setItem(TOKEN_KEY, value);

export function forgetToken() {
  for (const storage of [localStorage, sessionStorage]) storage.removeItem(TOKEN_KEY);
}

/** @param {Query} query */
export function queryText(query) {
  const given = Object.entries(query).filter(([, value]) => (value ?? "") !== "");
  return given.length ? `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}` : "";
}

/**
 * @param {string} method @param {string} path @param {Query} [query] @param {object} [body]
 * @returns {Promise<any>}
 */
export async function call(method, path, query = {}, body = undefined) {
  const request = { method, headers: { Authorization: `Bearer ${token()}` }, body: body && JSON.stringify(body) };
  const response = await fetch(`api/${path}${queryText({ ...query, zone })}`, request).catch(() => {
    throw new ApiError(0, "The daemon cannot be reached.", null);
  });
  if (response.status === 204) return null;
  const answer = await response.json().catch(() => ({ error: { message: `The answer was ${response.status}.` } }));
  if (response.ok) return answer;
  if (answer.error.field === "zone" && zone) {
    zone = "";
    return call(method, path, query, body);
  }
  throw new ApiError(response.status, answer.error.message, answer.error.field);
}

/**
 * A search of a large table comes in short pages; this joins them, for as long as `goesOn` says.
 * @param {string} path @param {Query} query @param {number} count @param {(soFar: any[]) => boolean} goesOn
 * @returns {Promise<{tasks: any[], after: ?number}>}
 */
export async function gather(path, query, count, goesOn) {
  const tasks = [];
  let after = query.after;
  do {
    const page = await call("GET", path, { ...query, after, limit: count - tasks.length });
    tasks.push(...page.tasks);
    after = page.after;
  } while (after !== null && tasks.length < count && goesOn(tasks));
  return { tasks, after: after === null ? null : Number(after) };
}

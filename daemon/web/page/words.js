// Times, names and links.

import { queryText } from "./api.js";
import { h } from "./dom.js";

/** @type {[string, number][]} */
const UNITS = [
  ["d", 86400e3],
  ["h", 3600e3],
  ["m", 60e3],
  ["s", 1e3],
];

/** How far the daemon's clock is ahead of the browser's. */
let skew = 0;

export const now = () => Date.now() + skew;

/** @param {string} time */
export function followClock(time) {
  const difference = Date.parse(time) - Date.now();
  skew = Math.abs(difference) > 2000 ? difference : 0;
}

/** In its two largest units. @param {number} ms */
export function duration(ms) {
  const first = UNITS.findIndex(([, length]) => ms >= length);
  if (first < 0) return `${Math.max(0, Math.round(ms))}ms`;
  const [[name, length], next] = UNITS.slice(first);
  const rest = next && Math.floor((ms % length) / next[1]);
  return `${Math.floor(ms / length)}${name}${rest ? ` ${rest}${next[0]}` : ""}`;
}

/** @param {string} time */
export function relative(time) {
  const ahead = Date.parse(time) - now();
  if (Math.abs(ahead) < 1000) return "now";
  return ahead > 0 ? `in ${duration(ahead)}` : `${duration(-ahead)} ago`;
}

const FULL = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** @param {string | number} time */
export const local = (time) => FULL.format(new Date(time));

/** A time that counts down or up by itself. @param {string} time */
export const ticking = (time) => h("time", { datetime: time, title: local(time) }, relative(time));

export function tick() {
  for (const element of document.querySelectorAll("time")) element.textContent = relative(element.dateTime);
}

/** @param {string[]} times */
export const timeList = (times) =>
  h("ul", {}, ...times.map((time) => h("li", {}, `${local(time)} `, h("span", { class: "faint" }, ticking(time)))));

/** @param {import("./api.js").Run} run */
export const took = (run) =>
  run.started_at ? (run.finished_at ? Date.parse(run.finished_at) : now()) - Date.parse(run.started_at) : 0;

/** @param {import("./api.js").Named} task */
export const label = (task) => task.name ?? `TIMER_${task.id}`;

/** By name, which outlasts an id, unless a browser would read it as a step in a path. @param {import("./api.js").Named} task */
export const handle = (task) => encodeURIComponent(task.name && !/^\.\.?$/.test(task.name) ? task.name : task.id);

/** @param {import("./api.js").Named} task @param {import("./api.js").Query} [query] */
export const taskAddress = (task, query = {}) => `#/tasks/${handle(task)}${queryText(query)}`;

/** @param {import("./api.js").Named} task */
export const taskLink = (task) => h("a", { href: taskAddress(task) }, label(task));

/** @param {unknown} value A column's. */
export const asText = (value) =>
  value !== null && typeof value === "object" ? JSON.stringify(value) : String(value ?? "");

// Past and coming runs on one axis, with the present in the middle.

import { h } from "./dom.js";
import { pagedList } from "./filters.js";
import { duration, local, now, taskAddress, taskLink, took } from "./words.js";

const REACHES = [5, 60, 360, 1440, 10080];

/** @param {import("./api.js").Named & {runs: import("./api.js").Run[], next: string[]}} task @param {number} reach */
function lane(task, reach) {
  /** @param {HTMLElement} mark @param {string} time @param {number} length */
  const placed = (mark, time, length) => {
    mark.style.left = `${(50 + (50 * (Date.parse(time) - now())) / reach).toFixed(1)}%`;
    mark.style.width = `${((50 * length) / reach).toFixed(1)}%`;
    return mark;
  };
  const past = task.runs.map((run) => {
    const time = run.started_at ?? run.scheduled_at;
    const mark = h("a", {
      class: run.status,
      href: taskAddress(task, { run: run.id }),
      title: `${run.status}, ${local(time)}`,
      tabindex: "-1",
    });
    return placed(mark, time, took(run));
  });
  const coming = task.next.map((time) => placed(h("i", { title: `due ${local(time)}` }), time, 0));
  return h("div", { class: "lane" }, taskLink(task), h("div", { class: "track" }, ...past, ...coming));
}

/** @param {Parameters<typeof lane>[0][]} tasks @param {Record<string, string>} query */
function lanes(tasks, query) {
  const reach = Number(query.minutes) * 60e3;
  if (!tasks.length) return [h("p", { class: "faint" }, "Nothing ran or is due in this time.")];
  const axis = h(
    "div",
    { class: "axis" },
    ...[`${duration(reach)} ago`, "now", `in ${duration(reach)}`].map((words) => h("span", {}, words)),
  );
  return [h("div", { class: "lane" }, h("span"), axis), ...tasks.map((task) => lane(task, reach))];
}

/** @param {import("./app.js").Context} context @returns {import("./app.js").View} */
export function timelineView(context) {
  const list = pagedList(context, { page: "timeline", source: "timeline", usual: { minutes: "60" } }, lanes);
  const reach = list.choice(
    "minutes",
    "Time shown",
    REACHES.map((minutes) => [String(minutes), `${duration(minutes * 60e3)} each way`]),
  );
  const note = h("p", { class: "faint" }, "Each task shows up to 120 runs each way. Hollow marks are yet to come.");
  return {
    title: "Timeline",
    content: [h("section", { class: "card" }, h("div", { class: "bar" }, list.search, reach), list.results, note)],
    refresh: list.refresh,
  };
}

// What needs attention, and the list of tasks.

import { call, queryText } from "./api.js";
import { badge, button, fill, h, notify, table } from "./dom.js";
import { pagedList } from "./filters.js";
import { taskLink, ticking } from "./words.js";

/** How many of each kind of trouble the daemon names. */
const MOST_NAMED = 20;
const TROUBLES = /** @type {const} */ (["failing", "invalid", "stuck"]);
const STATES = ["scheduled", "running", "waiting", "paused", "idle", "finished", "never", "disabled", "invalid"];

/** @param {string[]} recent The newest first. */
function strip(recent) {
  const marks = [...recent].reverse().map((status) => h("i", { class: status, title: status }));
  return h(
    "span",
    { class: "strip", role: "img", "aria-label": `Newest first: ${recent.join(", ") || "no runs"}` },
    ...marks,
  );
}

/** @param {string} tag */
const tagLink = (tag) => h("a", { class: "tag", href: `#/${queryText({ tag })}` }, `#${tag}`);

/** @param {import("./api.js").Task} task */
function row(task) {
  const tags = (task.tags ?? "")
    .split(",")
    .map((tag) => tag.trim())
    .filter(Boolean);
  return [
    h("span", { class: "named" }, taskLink(task), ...tags.map(tagLink)),
    h(
      "span",
      { class: "named" },
      badge(task.stuck ? "stuck" : task.state),
      h("span", { class: "on-phone" }, strip(task.recent)),
    ),
    h("span", { class: task.error ? "problem" : "faint" }, task.error ?? task.schedule),
    strip(task.recent),
    task.next_at && ticking(task.next_at),
  ];
}

/** @param {import("./api.js").Task[]} tasks @param {Record<string, string>} query */
function list(tasks, query) {
  if (tasks.length) return [table(["Task", "State", "Schedule?", "Recent runs?", "Next"], tasks.map(row))];
  return [
    h("p", { class: "faint" }, query.q || query.state || query.tag ? "No task matches." : "There are no tasks yet."),
  ];
}

/** @param {import("./api.js").Pause} pause @param {?() => Promise<void>} afterResume Null if it may not be ended. */
function pauseLine(pause, afterResume) {
  const wide = pause.tag ? `Tasks tagged ${pause.tag}` : "All tasks";
  const target = pause.task || pause.task_id ? taskLink({ id: pause.task_id ?? 0, name: pause.task }) : wide;
  const resume = () =>
    call("DELETE", `pauses/${pause.id}`)
      .then(afterResume)
      .catch((error) => notify(error.message));
  const end = pause.until ? [", resuming ", ticking(pause.until)] : [", until resumed"];
  return h(
    "div",
    { class: "trouble" },
    badge("paused"),
    h("p", {}, target, ...end, pause.reason && `: ${pause.reason}`),
    afterResume && button("Resume", resume, { "data-pause": String(pause.id) }),
  );
}

/** @param {import("./api.js").Status} status @param {() => Promise<void>} refresh */
function attention(status, refresh) {
  const lines = TROUBLES.flatMap((kind) =>
    status[kind].map((task) => {
      const start = task.name ?? `task ${task.id}`;
      return h(
        "div",
        { class: "trouble" },
        badge(kind),
        h("p", {}, taskLink(task), task.why.startsWith(start) ? task.why.slice(start.length) : `: ${task.why}`),
      );
    }),
  );
  lines.push(...status.pauses.map((pause) => pauseLine(pause, status.can_edit ? refresh : null)));
  const title = h("h2", { class: "grow" }, lines.length ? "Needs attention" : "Nothing needs attention");
  return [
    h(
      "div",
      { class: "bar" },
      title,
      h("span", { class: "faint" }, `${status.running} running, ${status.waiting} waiting`),
    ),
    ...lines,
    TROUBLES.some((kind) => status[kind].length >= MOST_NAMED) &&
      h("p", { class: "faint" }, `At most ${MOST_NAMED} of each kind are shown.`),
  ];
}

/** @param {import("./app.js").Context} context @returns {import("./app.js").View} */
export function overviewView(context) {
  const trouble = h("section", { class: "card" });
  const tasks = pagedList(context, { page: "", source: "tasks" }, list);
  const refresh = async () => {
    const [status] = await Promise.all([call("GET", "status"), tasks.refresh()]);
    fill(trouble, ...attention(status, refresh));
  };
  const tag = context.query.get("tag");
  const controls = h(
    "div",
    { class: "bar" },
    tasks.search,
    tag &&
      h(
        "a",
        { class: "button", href: "#/", "aria-label": `Show all tasks, not only those tagged ${tag}` },
        `#${tag} ×`,
      ),
    tasks.choice("state", "State", [["", "Any state"], ...STATES.map((state) => [state, state])]),
    context.status.can_edit && h("a", { class: "button primary", href: "#/new" }, "Add a task"),
  );
  return { title: "Tasks", content: [trouble, h("section", { class: "card" }, controls, tasks.results)], refresh };
}

// One task: where it stands, what can be done to it, and its runs.

import { call } from "./api.js";
import { ask, badge, button, card, fill, h, notify, table } from "./dom.js";
import { asText, duration, handle, label, local, taskAddress, ticking, timeList, took } from "./words.js";

/** @typedef {import("./api.js").Task} Task @typedef {import("./api.js").Run} Run */

const RUNS_IN_PAGE = 25;
const MOST_OUTPUT_SHOWN = 500_000;
// eslint-disable-next-line no-control-regex
const TERMINAL_CODES = /\x1b\[[0-9;?]*[A-Za-z]/g;

/** @param {string} name @param {string} title @param {string} help */
const textField = (name, title, help) =>
  h("div", { class: "field" }, h("label", { for: name }, title), h("input", { id: name, name }), h("small", {}, help));

/** @param {Task} task @param {() => Promise<void>} refresh */
function actions(task, refresh) {
  const path = `tasks/${handle(task)}`;
  /** @param {string} method @param {string} where @param {object} [body] */
  const act = (method, where, body) => call(method, where, {}, body).then(refresh);
  /** @param {Parameters<typeof act>} request */
  const atOnce =
    (...request) =>
    () =>
      act(...request).catch((error) => notify(error.message));
  const run = () =>
    call("POST", `${path}/run`).then(
      (made) => (location.hash = taskAddress(task, { run: made.id })),
      (error) => notify(error.message),
    );
  const pauseFields = () => [
    textField("for", "For", "Such as 2h; leave it empty to pause until resumed"),
    textField("reason", "Reason", "Shown to others"),
  ];
  const pause = () =>
    ask(`Pause ${label(task)}`, "Pause", pauseFields(), (form) =>
      act("POST", `${path}/pause`, Object.fromEntries(form)),
    );
  const kill = () =>
    ask(`Kill ${label(task)}?`, "Kill", [h("p", {}, "Its job is ended, and is not retried.")], () =>
      act("POST", `${path}/kill`),
    );
  const remove = () =>
    ask(`Delete ${label(task)}?`, "Delete", [h("p", {}, "A running job finishes.")], async () => {
      await call("DELETE", path, {}, { version: task.version });
      location.hash = "#/";
    });
  const isOwnPause = task.pause && (task.pause.task || task.pause.task_id);
  return [
    task.enabled && !task.error && button("Run now", run, { class: "primary" }),
    ["running", "waiting"].includes(task.state) && button("Kill", kill, { class: "danger" }),
    isOwnPause ? button("Resume", atOnce("POST", `${path}/resume`)) : button("Pause", pause),
    button(task.enabled ? "Disable" : "Enable", atOnce("PATCH", path, { enabled: !task.enabled })),
    h("a", { class: "button", href: `${taskAddress(task)}/edit` }, "Edit"),
    button("Delete", remove, { class: "danger" }),
  ];
}

/** @param {Task} task @param {import("./api.js").Column[]} columns */
function facts(task, columns) {
  const shown = columns.filter(({ name }) => !["name", "enabled", "description"].includes(name) && task[name] !== null);
  return [
    card(
      "Schedule",
      h("p", { class: task.error && "problem" }, task.error ?? `It runs ${task.schedule}.`),
      timeList(task.next),
    ),
    card(
      "Definition",
      h("dl", {}, ...shown.flatMap(({ name }) => [h("dt", {}, name), h("dd", { class: "mono" }, asText(task[name]))])),
    ),
  ];
}

/** @param {Task} task @param {Run[]} runs */
function chart(task, runs) {
  const started = runs.filter((run) => run.started_at).reverse();
  if (!started.length) return null;
  const longest = Math.max(1, ...started.map(took));
  const bars = started.map((run) => {
    const bar = h("a", {
      class: run.status,
      href: taskAddress(task, { run: run.id }),
      title: `Run ${run.id}: ${duration(took(run))}`,
      tabindex: "-1",
    });
    bar.style.height = `${Math.round((100 * took(run)) / longest)}%`;
    return bar;
  });
  return card(
    "Durations",
    h("div", { class: "chart" }, ...bars),
    h("p", { class: "faint" }, `The longest took ${duration(longest)}. The newest is on the right.`),
  );
}

/** @param {Run} run */
const particulars = (run) =>
  [
    run.slots > 1 && `${run.slots} slots`,
    run.attempt > 1 && `attempt ${run.attempt}`,
    run.node && `on ${run.node}`,
    run.detail,
  ]
    .filter(Boolean)
    .join("; ");

/** @param {Task} task @param {{runs: Run[], after: ?number}} page @param {?string} after */
function history(task, page, after) {
  if (!page.runs.length) return card("History", h("p", { class: "faint" }, "There are no runs on record."));
  const rows = page.runs.map((run) => [
    h("a", { class: "number", href: taskAddress(task, { run: run.id, after }) }, String(run.id)),
    badge(run.status),
    local(run.scheduled_at),
    run.started_at && ticking(run.started_at),
    run.started_at && h("span", { class: "number" }, duration(took(run))),
    particulars(run),
  ]);
  const newest = after && h("a", { class: "button", href: taskAddress(task) }, "Newest");
  const older =
    page.after !== null && h("a", { class: "button", href: taskAddress(task, { after: page.after }) }, "Older");
  return card(
    "History",
    table(["Run", "Status", "Slot?", "Started", "Took", "Detail?"], rows),
    (newest || older) && h("div", { class: "bar" }, newest, older),
  );
}

/** Follows one run's output, asking only for what is new. @param {boolean} isWanted */
function outputPane(isWanted) {
  const title = h("div", { class: "bar" });
  const text = h("pre", { tabindex: "0", "aria-label": "Output" });
  const element = h("section", { class: "card", hidden: true, "data-wanted": isWanted }, title, text);
  let shown = { id: 0, seen: 0, isOver: false };
  const scrollToEnd = () => (text.scrollTop = text.scrollHeight);
  // The first output comes before the pane is on the page, where it cannot be scrolled.
  const arrival = new ResizeObserver(() => scrollToEnd() && arrival.disconnect());
  arrival.observe(text);

  /** @param {number} id */
  async function follow(id) {
    if (id === shown.id && shown.isOver) return;
    const before = shown;
    const run = await call("GET", `runs/${id}`, { seen: id === before.id ? before.seen : 0 });
    if (shown !== before) return;
    if (id !== before.id) text.replaceChildren();
    shown = { id, seen: run.seen, isOver: run.finished_at !== null };
    const isAtEnd = text.scrollHeight - text.scrollTop - text.clientHeight < 20;
    if (run.output) text.append(run.output.replace(TERMINAL_CODES, ""));
    while (text.childNodes.length > 1 && Number(text.textContent?.length) > MOST_OUTPUT_SHOWN)
      text.firstChild?.remove();
    if (isAtEnd) scrollToEnd();
    fill(title, h("h2", {}, `Output of run ${id}`), badge(run.status), h("span", { class: "faint" }, particulars(run)));
    element.hidden = false;
  }
  return { element, follow };
}

/** @param {import("./app.js").Context} context @param {string} name As it is in the address. @returns {Promise<import("./app.js").View>} */
export async function taskView({ query, status }, name) {
  const { columns } = await call("GET", "columns");
  const heading = h("div", { class: "bar" });
  const standing = h("section", { class: "card" });
  const details = h("div", { class: "pair" });
  const records = h("div", { class: "stack" });
  const output = outputPane(query.has("run"));

  async function refresh() {
    /** @type {[Task, {runs: Run[], after: ?number}]} */
    const [task, page] = await Promise.all([
      call("GET", `tasks/${name}`),
      call("GET", "runs", { task: decodeURIComponent(name), after: query.get("after"), limit: RUNS_IN_PAGE }),
    ]);
    const buttons =
      status.can_edit && h("div", { class: "bar", "data-version": task.version }, ...actions(task, refresh));
    fill(
      heading,
      h("h1", {}, label(task)),
      badge(task.stuck ? "stuck" : task.state),
      h("span", { class: "grow" }),
      buttons,
    );
    const warnings = task.remarks
      .filter(({ level }) => level === "warning")
      .map(({ message }) => h("p", { class: "problem" }, message));
    fill(standing, task.description && h("p", { class: "faint" }, task.description), h("p", {}, task.why), ...warnings);
    fill(details, ...facts(task, columns));
    fill(records, chart(task, page.runs), history(task, page, query.get("after")));
    const followed = Number(query.get("run")) || page.runs.find((run) => run.started_at)?.id;
    if (followed) await output.follow(followed).catch((error) => (output.element.hidden = error.status === 404));
  }
  return { title: decodeURIComponent(name), content: [heading, standing, details, output.element, records], refresh };
}

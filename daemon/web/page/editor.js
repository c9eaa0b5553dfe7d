// Adding and editing a task. The fields follow the daemon's own list of columns, and it does all the checking.

import { ApiError, call } from "./api.js";
import { button, card, fill, h } from "./dom.js";
import { asText, label, taskAddress, timeList } from "./words.js";

/** @typedef {import("./api.js").Column} Column @typedef {import("./api.js").Task} Task */

const PREVIEW_DELAY_MS = 150;
const MULTILINE = ["description", "command", "input", "argv", "env", "headers"];

/** @type {Record<string, string>} */
const EXAMPLES = {
  cron: "30 2 * * MON-FRI",
  time: "2027-03-05 09:30, or +2h",
  duration: "90s, 5m or 1h30m",
  array: '["echo", "hello"]',
  object: '{"NAME": "value"}',
};

/** @param {Column} column @param {unknown} stored */
function fieldFor({ name, help, kind }, stored) {
  const isWide = MULTILINE.includes(name);
  const control = h(isWide ? "textarea" : "input", {
    id: name,
    class: "mono",
    placeholder: EXAMPLES[name] ?? EXAMPLES[kind],
    spellcheck: "false",
    autocapitalize: "off",
    "aria-describedby": `${name}-problem`,
  });
  control.value = asText(stored);
  const problem = h("p", { class: "problem", id: `${name}-problem`, "aria-live": "polite" });
  const element = h(
    "div",
    { class: `field ${isWide ? "wide" : ""}` },
    h("label", { for: name }, name),
    control,
    h("small", {}, help),
    problem,
  );
  // As the control holds it, since a browser changes line endings, and an untouched value must not be sent back so.
  const first = control.value;
  /** @param {string} message */
  const complain = (message) => {
    control.ariaInvalid = String(message !== "");
    fill(problem, message);
    const folded = element.closest("details");
    if (message && folded) folded.open = true;
  };
  /** A field that is hidden stands for no value. */
  const change = () => {
    const value = element.hidden ? "" : control.value;
    return value === first ? [] : [[name, value]];
  };
  return { name, element, control, complain, change, isSet: first !== "" };
}

/** Shows one of several fields that exclude each other. @param {string} title @param {ReturnType<typeof fieldFor>[]} rivals */
function oneOf(title, rivals) {
  const choice = h(
    "select",
    { "aria-label": `Kind of ${title.toLowerCase()}` },
    ...rivals.map(({ name }) => new Option(name)),
  );
  choice.value = (rivals.find((field) => field.isSet) ?? rivals[0]).name;
  const reveal = () => rivals.forEach((field) => (field.element.hidden = field.name !== choice.value));
  choice.addEventListener("input", reveal);
  reveal();
  return [
    h("div", { class: "bar" }, h("h2", { class: "grow" }, title), choice),
    ...rivals.map((field) => field.element),
  ];
}

/** @param {Task} task */
const outlook = (task) => [
  h("p", {}, `It runs ${task.schedule}.`),
  timeList(task.next),
  ...task.remarks.map(({ message }) => h("p", { class: "problem" }, message)),
];

const staleNotice = () => [
  "Someone has changed this task since you opened it. ",
  button("Start again from their version", () => location.reload()),
];

/** @param {Column[]} columns @param {ReturnType<typeof fieldFor>[]} fields @param {HTMLElement} preview */
function layOut(columns, fields, preview) {
  /** @param {string} role */
  const withRole = (role) => fields.filter((_, at) => columns[at].role === role);
  /** @param {string[]} names */
  const named = (...names) => fields.filter(({ name }) => names.includes(name)).map((field) => field.element);
  const grid = (/** @type {HTMLElement[]} */ elements) => h("div", { class: "fields" }, ...elements);
  const sections = [
    h("section", { class: "card" }, grid(named("name", "tags"))),
    h(
      "div",
      { class: "pair" },
      h("section", { class: "card" }, ...oneOf("Schedule", withRole("schedule")), ...named("timezone")),
      card("Preview", preview),
    ),
    h(
      "section",
      { class: "card" },
      ...oneOf("Action", withRole("action")),
      grid(named("timeout", "retries", "on_failure")),
    ),
  ];
  const rest = fields.filter((field) => !field.element.parentNode);
  const more = h(
    "details",
    { open: rest.some((field) => field.isSet) },
    h("summary", {}, "More"),
    grid(rest.map((field) => field.element)),
  );
  return [...sections, h("section", { class: "card" }, more)];
}

/** @param {import("./app.js").Context} _context @param {string} [name] As it is in the address. @returns {Promise<import("./app.js").View>} */
export async function editorView(_context, name) {
  /** @type {[{columns: Column[]}, ?Task]} */
  const [all, task] = await Promise.all([call("GET", "columns"), name ? call("GET", `tasks/${name}`) : null]);
  const columns = all.columns.filter((column) => column.name !== "enabled");
  const fields = columns.map((column) => fieldFor(column, task?.[column.name]));
  const hint = () => h("p", { class: "faint" }, "Give a schedule to see when it runs.");
  const preview = h("div", { class: "stack", "aria-live": "polite" }, ...(task?.schedule ? outlook(task) : [hint()]));
  const problem = h("p", { class: "problem", role: "alert" });
  let sends = 0;
  let timer = 0;

  /** @param {?ApiError} error @returns {HTMLElement | undefined} The control at fault. */
  function complain(error) {
    const visible = fields.filter((field) => !field.element.hidden);
    const isOfSchedule = error?.field === "cron" && visible.every((field) => field.name !== "cron");
    const culprit = visible.find((field) =>
      isOfSchedule ? columns[fields.indexOf(field)].role === "schedule" : field.name === error?.field,
    );
    for (const field of fields)
      field.complain(error && field === culprit ? error.message.replace(`${error.field}: `, "") : "");
    fill(problem, ...(error?.status === 412 ? staleNotice() : [!culprit && error?.message]));
    return culprit?.control;
  }

  /** @param {boolean} isPreview */
  async function send(isPreview) {
    const turn = ++sends;
    const body = { ...Object.fromEntries(fields.flatMap((field) => field.change())), version: task?.version };
    try {
      const saved = await call(
        task ? "PATCH" : "POST",
        task ? `tasks/${task.id}` : "tasks",
        { dry_run: String(isPreview) },
        body,
      );
      if (!isPreview) location.hash = taskAddress(saved);
      if (turn !== sends) return;
      complain(null);
      fill(preview, ...outlook(saved));
    } catch (error) {
      if (turn !== sends || !(error instanceof ApiError)) return;
      const isUnfinished = isPreview && error.message.includes("no schedule");
      const culprit = complain(isUnfinished ? null : error);
      fill(preview, isUnfinished ? hint() : h("p", { class: "faint" }, "Mend the error to see when it runs."));
      if (!isPreview) culprit?.focus();
    }
  }

  const save = h("button", { class: "primary" }, "Save");
  /** @param {Event} event */
  const submit = async (event) => {
    event.preventDefault();
    clearTimeout(timer);
    save.disabled = true; // A second click would add an unnamed task twice.
    await send(false);
    save.disabled = false;
  };
  const input = () => {
    clearTimeout(timer);
    timer = setTimeout(() => send(true), PREVIEW_DELAY_MS);
  };
  const title = task ? `Edit ${label(task)}` : "Add a task";
  const buttons = h(
    "div",
    { class: "bar" },
    save,
    h("a", { class: "button", href: task ? taskAddress(task) : "#/" }, "Cancel"),
    problem,
  );
  const form = h("form", { class: "stack", submit, input }, ...layOut(columns, fields, preview), buttons);
  if (task?.error) await send(true);
  (fields.find((field) => field.control.ariaInvalid === "true") ?? fields[0]).control.autofocus = true;
  return { title, content: [h("h1", {}, title), form] };
}

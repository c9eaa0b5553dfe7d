// Building the page. Text only ever becomes text nodes, never markup.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | boolean | null | undefined | ((event: Event) => unknown)>} attributes A function is a listener.
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flatMap((child) => child || []));
  return element;
}

/** A button's listener goes with its words, so one is never changed in place. @param {Node} node @param {Node} fresh */
const canBecome = (node, fresh) =>
  node instanceof Element && node.tagName !== "BUTTON" && node.cloneNode().isEqualNode(fresh.cloneNode());

/** @param {Node} parent @param {Node} model */
function patch(parent, model) {
  const old = [...parent.childNodes];
  const wanted = [...model.childNodes];
  for (const [at, fresh] of wanted.entries()) {
    if (!old[at]) parent.appendChild(fresh);
    else if (canBecome(old[at], fresh)) patch(old[at], fresh);
    else if (!old[at].isEqualNode(fresh)) old[at].replaceWith(fresh);
  }
  for (const spare of old.slice(wanted.length)) spare.remove();
}

/**
 * Changes only those of an element's descendants that differ, so that a refresh loses no click, selection or focus.
 * @param {Element} element @param {...Child} children
 */
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) ? document.activeElement : null;
  patch(element, h("div", {}, ...children));
  if (!focused || focused.isConnected) return;
  const twin = [...element.querySelectorAll("a, button")].find((control) => control.isEqualNode(focused));
  if (twin instanceof HTMLElement) twin.focus({ preventScroll: true });
}

/** Ignores calls while one is under way. @param {() => unknown} act */
function oneAtATime(act) {
  let isBusy = false;
  return async () => {
    if (isBusy) return;
    isBusy = true;
    try {
      await act();
    } finally {
      isBusy = false;
    }
  };
}

/** @param {string} title @param {...Child} children */
export const card = (title, ...children) => h("section", { class: "card" }, h("h2", {}, title), ...children);

/** @param {string} word A state or a status. */
export const badge = (word) => h("span", { class: `badge ${word}` }, word.replace("_", " "));

/** A double click acts once. @param {string} label @param {() => unknown} act @param {Record<string, string>} [attributes] */
export function button(label, act, attributes = {}) {
  const actOnce = oneAtATime(act);
  const click = (/** @type {Event} */ event) => /** @type {UIEvent} */ (event).detail > 1 || actOnce();
  return h("button", { type: "button", click, ...attributes }, label);
}

/**
 * @param {string[]} titles A final ? hides the column on a phone.
 * @param {Child[][]} rows
 */
export function table(titles, rows) {
  /** @param {number} at */
  const look = (at) => titles[at].endsWith("?") && "optional";
  const head = h(
    "tr",
    {},
    ...titles.map((title, at) => h("th", { scope: "col", class: look(at) }, title.replace("?", ""))),
  );
  const body = rows.map((cells) => h("tr", {}, ...cells.map((cell, at) => h("td", { class: look(at) }, cell))));
  return h("table", {}, h("thead", {}, head), h("tbody", {}, ...body));
}

/** @param {number} ms */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

let noticeTimer = 0;

/** @param {string} text */
export function notify(text) {
  const notice = /** @type {HTMLElement} */ (document.getElementById("notice"));
  notice.textContent = text;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => notice.replaceChildren(), 6000);
}

/**
 * Asks in a dialog, which stays open with the error if `act` throws.
 * @param {string} title @param {string} verb @param {Child[]} content @param {(form: FormData) => Promise<unknown>} act
 */
export function ask(title, verb, content, act) {
  const problem = h("p", { class: "problem", role: "alert" });
  const buttons = h(
    "div",
    { class: "bar" },
    button("Cancel", () => dialog.close()),
    h("button", { class: "primary" }, verb),
  );
  const form = h("form", { class: "stack" }, h("h2", {}, title), ...content, problem, buttons);
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { class: "card", "aria-label": title, close: () => dialog.remove() }, form);
  const submit = oneAtATime(() =>
    act(new FormData(form)).then(
      () => dialog.close(),
      (error) => fill(problem, error.message),
    ),
  );
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    submit();
  });
  document.body.append(dialog);
  dialog.showModal();
}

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

/**
 * Replaces an element's children if they differ, and keeps the keyboard's place among them.
 * @param {Element} element @param {...Child} children
 */
export function fill(element, ...children) {
  const fresh = [...h("div", {}, ...children).childNodes];
  if (fresh.length === element.childNodes.length && fresh.every((node, at) => node.isEqualNode(element.childNodes[at])))
    return;
  const focused = element.contains(document.activeElement) ? document.activeElement : null;
  element.replaceChildren(...fresh);
  const twin = focused && [...element.querySelectorAll("a, button")].find((control) => control.isEqualNode(focused));
  if (twin instanceof HTMLElement) twin.focus({ preventScroll: true });
}

/** @param {string} title @param {...Child} children */
export const card = (title, ...children) => h("section", { class: "card" }, h("h2", {}, title), ...children);

/** @param {string} word A state or a status. */
export const badge = (word) => h("span", { class: `badge ${word}` }, word.replace("_", " "));

/** @param {string} label @param {() => unknown} click @param {string} [look] */
export const button = (label, click, look) => h("button", { type: "button", class: look, click }, label);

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
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    act(new FormData(form)).then(
      () => dialog.close(),
      (error) => fill(problem, error.message),
    );
  });
  document.body.append(dialog);
  dialog.showModal();
}

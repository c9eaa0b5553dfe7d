// Signing in, choosing the view for the address, and keeping it fresh.

import { ApiError, call, forgetToken, keepToken, token } from "./api.js";
import { button, card, fill, h, notify, sleep } from "./dom.js";
import { editorView } from "./editor.js";
import { overviewView } from "./overview.js";
import { taskView } from "./task.js";
import { timelineView } from "./timeline.js";
import { followClock, tick } from "./words.js";

/**
 * @typedef {object} Context
 * @property {URLSearchParams} query
 * @property {import("./api.js").Status} status As the view opens.
 * @property {() => boolean} isShown
 * @typedef {{title: string, content: import("./dom.js").Child[], refresh?: () => Promise<void>}} View
 */

const REFRESH_MS = 1500;

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const signOut = /** @type {HTMLElement} */ (document.getElementById("sign-out"));
let visits = 0;

/** @param {string} problem */
function showSignIn(problem) {
  forgetToken();
  signOut.hidden = true;
  const field = h("input", {
    id: "token",
    type: "password",
    required: true,
    autocomplete: "current-password",
    pattern: "[ -~]+",
  });
  const lasting = h("input", { type: "checkbox", checked: true });
  /** @param {Event} event */
  const submit = (event) => {
    event.preventDefault();
    keepToken(field.value.trim(), lasting.checked);
    show();
  };
  main.replaceChildren(
    h(
      "form",
      { class: "card narrow", submit },
      h("h1", {}, "Sign in"),
      h(
        "div",
        { class: "field" },
        h("label", { for: "token" }, "Token"),
        field,
        h("small", {}, "The daemon's log says where it is kept, in the line that starts “listening on”."),
      ),
      h("label", {}, lasting, " Stay signed in on this browser"),
      h("p", { class: "problem", role: "alert" }, problem),
      h("button", { class: "primary" }, "Sign in"),
    ),
  );
  field.focus();
}

/** @param {string[]} path @param {Context} context @returns {Promise<View> | View} */
function viewFor([page, task, action], context) {
  if (page === "timeline") return timelineView(context);
  if (page === "new" || action === "edit") return editorView(context, task);
  return page === "tasks" && task ? taskView(context, task) : overviewView(context);
}

/** @param {unknown} error @param {(message: string) => void} tell */
function report(error, tell) {
  if (error instanceof ApiError && error.status === 401) showSignIn("That token is not accepted.");
  else tell(error instanceof Error ? error.message : String(error));
}

/** @param {View} view @param {Context} context */
async function keepFresh(view, context) {
  while (view.refresh) {
    await sleep(REFRESH_MS);
    if (!context.isShown()) return;
    if (!document.hidden) await view.refresh().catch((error) => report(error, notify));
  }
}

/** @param {string} message */
function showProblem(message) {
  const ways = h("div", { class: "bar" }, button("Try again", show), h("a", { href: "#/" }, "All tasks"));
  main.replaceChildren(card("This cannot be shown", h("p", {}, message), ways));
}

async function show() {
  const visit = ++visits;
  const isShown = () => visit === visits && token() !== null;
  if (!isShown()) return showSignIn("");
  const [path, query] = location.hash.slice(2).split("?");
  for (const link of document.querySelectorAll("nav a"))
    link.ariaCurrent = link.getAttribute("href") === `#/${path}` ? "page" : null;
  try {
    const status = await call("GET", "status");
    followClock(status.now);
    const context = { query: new URLSearchParams(query), status, isShown };
    const view = await viewFor(path.split("/"), context);
    await view.refresh?.();
    if (!isShown()) return;
    document.title = `${view.title} · tickd`;
    signOut.hidden = false;
    main.replaceChildren();
    fill(main, ...view.content);
    /** @type {HTMLElement} */ (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
    scrollTo(0, history.state?.scrollY ?? 0);
    main.querySelector("[data-wanted]")?.scrollIntoView({ block: "nearest" });
    keepFresh(view, context);
  } catch (error) {
    if (isShown()) report(error, showProblem);
  }
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem("tickd-theme", (dataset.theme = isDark ? "light" : "dark"));
}

/** @param {KeyboardEvent} event */
function jumpToSearch(event) {
  const search = main.querySelector("input[type=search]");
  if (event.key !== "/" || !(search instanceof HTMLElement) || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  search.focus();
}

document.documentElement.dataset.theme = localStorage.getItem("tickd-theme") ?? "";
document.getElementById("theme")?.addEventListener("click", switchTheme);
signOut.addEventListener("click", () => showSignIn(""));
addEventListener("hashchange", show);
// A view is drawn too late for the browser to restore its place on the way back.
history.scrollRestoration = "manual";
addEventListener("click", () => history.replaceState({ scrollY }, ""));
addEventListener("keydown", jumpToSearch);
setInterval(tick, 1000);
show();

// A searchable, paged list of tasks whose state is in the address, so that a link shows the same.

import { gather, queryText } from "./api.js";
import { fill, h, notify, sleep } from "./dom.js";

const PAGE_SIZE = 50;
/** A search that takes longer shows what it has so far. */
const PATIENCE_MS = 300;
/** A search rests this many times as long as it took, so that an open page does not keep the daemon searching. */
const REST_FACTOR = 5;

/**
 * @param {import("./app.js").Context} context
 * @param {{page: string, source: string, usual?: Record<string, string>}} options
 * @param {(tasks: any[], query: Record<string, string>) => import("./dom.js").Child[]} draw
 */
export function pagedList(context, { page, source, usual = {} }, draw) {
  const query = { ...usual, ...Object.fromEntries(context.query) };
  const results = h("div", { class: "stack" });
  let loads = 0;
  let restsUntil = 0;

  /** @param {?number} after */
  const address = (after) => `#/${page}${queryText({ ...query, after })}`;

  /** @param {any[]} tasks */
  const showSoFar = (tasks) =>
    fill(results, ...(tasks.length ? draw(tasks, query) : []), h("p", { class: "faint" }, "Searching…"));

  /** @param {{tasks: any[], after: ?number}} page */
  function showPage({ tasks, after }) {
    const first = query.after && h("a", { class: "button", href: address(null) }, "First page");
    const next = after !== null && h("a", { class: "button", href: address(after) }, "Next page");
    fill(results, ...draw(tasks, query), (first || next) && h("div", { class: "bar" }, first, next));
  }

  /** @param {boolean} isNew Whether what is shown is not of this search. */
  async function load(isNew) {
    const turn = ++loads;
    const began = Date.now();
    const isWanted = () => turn === loads && context.isShown();
    restsUntil = Infinity;
    try {
      const found = await gather(source, { ...query }, PAGE_SIZE, (soFar) => {
        if (isNew && isWanted() && Date.now() - began > PATIENCE_MS) showSoFar(soFar);
        return isWanted();
      });
      if (isWanted()) showPage(found);
    } finally {
      if (isWanted()) restsUntil = Date.now() + REST_FACTOR * Math.max(0, Date.now() - began - PATIENCE_MS);
    }
  }

  async function refresh() {
    if (Date.now() >= restsUntil) await Promise.race([load(loads === 0), sleep(PATIENCE_MS)]);
  }

  /** @template {HTMLInputElement | HTMLSelectElement} Control @param {string} name @param {Control} control */
  function bound(name, control) {
    control.value = query[name] ?? "";
    control.addEventListener("input", () => {
      Object.assign(query, { [name]: control.value, after: "" });
      history.replaceState(history.state, "", address(null));
      load(true).catch((error) => notify(error.message));
    });
    return control;
  }

  return {
    results,
    refresh,
    search: bound(
      "q",
      h("input", {
        type: "search",
        class: "grow",
        placeholder: "Search names, tags and commands",
        "aria-label": "Search",
      }),
    ),
    /** @param {string} name @param {string} title @param {string[][]} options Each value with its words. */
    choice: (name, title, options) =>
      bound(name, h("select", { "aria-label": title }, ...options.map(([value, words]) => new Option(words, value)))),
  };
}

// A searchable, paged list of tasks whose state is in the address, so that a link shows the same.

import { gather, queryText } from "./api.js";
import { fill, h, notify } from "./dom.js";

const PAGE_SIZE = 50;

/**
 * @param {import("./app.js").Context} context
 * @param {{page: string, source: string, usual?: Record<string, string>}} options
 * @param {(tasks: any[], query: Record<string, string>) => import("./dom.js").Child[]} draw
 */
export function pagedList(context, { page, source, usual = {} }, draw) {
  const query = { ...usual, ...Object.fromEntries(context.query) };
  const results = h("div", { class: "stack" });
  let loads = 0;

  /** @param {?number} after */
  const address = (after) => `#/${page}${queryText({ ...query, after })}`;

  async function refresh() {
    const load = ++loads;
    const isWanted = () => load === loads && context.isShown();
    const { tasks, after } = await gather(source, query, PAGE_SIZE, isWanted);
    if (!isWanted()) return;
    const first = query.after && h("a", { class: "button", href: address(null) }, "First page");
    const next = after !== null && h("a", { class: "button", href: address(after) }, "Next page");
    fill(results, ...draw(tasks, query), (first || next) && h("div", { class: "bar" }, first, next));
  }

  /** @template {HTMLInputElement | HTMLSelectElement} Control @param {string} name @param {Control} control */
  function bound(name, control) {
    control.value = query[name] ?? "";
    control.addEventListener("input", () => {
      Object.assign(query, { [name]: control.value, after: "" });
      history.replaceState(null, "", address(null));
      refresh().catch((error) => notify(error.message));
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

import { button, h } from "./dom.js";
import { sentence } from "./format.js";

/** @typedef {{ rows: HTMLElement[], next: string }} Page */

/**
 * A list that grows by a page at each press of its button, or null if there is nothing to list.
 * @param {(token: string) => Promise<Page>} load
 */
export async function pagedList(load) {
  let page = await load("");
  if (page.rows.length === 0) return null;
  const list = h("div", { class: "panel rows" }, ...page.rows);
  const problem = h("p", { class: "problem", role: "alert" });
  const more = button("Show older", "secondary more", async () => {
    more.disabled = true;
    try {
      page = await load(page.next);
      list.append(...page.rows);
      problem.textContent = "";
    } catch (error) {
      problem.textContent = sentence(error);
    }
    more.disabled = false;
    more.hidden = !page.next;
  });
  more.hidden = !page.next;
  return h("div", {}, list, problem, more);
}

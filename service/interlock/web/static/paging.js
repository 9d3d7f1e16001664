/** @import { Listing } from "./types.js" */
import { button, h } from "./dom.js";
import { sentence } from "./format.js";
import { complain } from "./frame.js";

/**
 * Rows, newest first, that keep themselves current and grow by a page at each press of a button.
 * New rows come in at the top, so no row may hold a button that acts.
 * @template {{ id: string }} Item
 */
export class PagedList {
  /** @type {Map<string, { row: HTMLElement, json: string }>} */
  #shown = new Map();
  /** @type {Item[]} */
  #items = [];
  #pages = 1;
  #next = "";
  /** It rises with each load, so that a reload which was overtaken is dropped. */
  #turn = 0;
  #rows = h("div", { class: "panel rows" });
  #more = button("Show older", "secondary more", this.#showOlder.bind(this));
  #load;
  #draw;
  #whenEmpty;

  /**
   * @param {(pageToken: string) => Promise<Listing<Item>>} load
   * @param {(item: Item) => HTMLElement} draw
   * @param {HTMLElement} whenEmpty
   */
  constructor(load, draw, whenEmpty) {
    this.#load = load;
    this.#draw = draw;
    this.#whenEmpty = whenEmpty;
    this.element = h("div", {}, this.#rows, whenEmpty, this.#more);
  }

  /** Loads again every page that is shown. */
  async reload() {
    const turn = ++this.#turn;
    let page = await this.#load("");
    const items = [...page.items];
    for (let loaded = 1; loaded < this.#pages && page.next; loaded += 1) {
      page = await this.#load(page.next);
      items.push(...page.items);
    }
    if (turn === this.#turn) this.#show(items, page.next);
  }

  async #showOlder() {
    const [known, token] = [this.#items, this.#next];
    try {
      const page = await this.#load(token);
      this.#turn += 1;
      this.#pages += 1;
      const { scrollY: place } = window;
      this.#show([...known, ...page.items], page.next);
      scrollTo(0, place);
      const firstNew = this.#shown.get(page.items[0]?.id ?? "")?.row;
      (firstNew?.querySelector("summary") ?? firstNew)?.focus({ preventScroll: true });
    } catch (error) {
      complain(sentence(error));
    }
  }

  /**
   * @param {Item[]} items
   * @param {string} next
   */
  #show(items, next) {
    const before = this.#shown;
    this.#shown = new Map(items.map((item) => [item.id, this.#rowFor(item, before.get(item.id))]));
    this.#items = items;
    this.#next = next;
    keepingPlace(() => {
      for (const [id, { row }] of before) if (!this.#shown.has(id)) row.remove();
      let following = this.#rows.firstChild;
      for (const { row } of this.#shown.values()) {
        if (row === following) following = row.nextSibling;
        else this.#rows.insertBefore(row, following);
      }
    });
    this.#rows.hidden = items.length === 0;
    this.#whenEmpty.hidden = items.length > 0;
    this.#more.hidden = !next;
  }

  /**
   * A row that has changed keeps its element, and so stays unfolded.
   * @param {Item} item
   * @param {{ row: HTMLElement, json: string } | undefined} earlier
   */
  #rowFor(item, earlier) {
    const json = JSON.stringify(item);
    if (!earlier) return { row: this.#draw(item), json };
    if (earlier.json !== json) earlier.row.replaceChildren(...this.#draw(item).childNodes);
    return { row: earlier.row, json };
  }
}

/**
 * Makes a change, and scrolls so that the row under the pointer stays there.
 * @param {() => void} change
 */
export function keepingPlace(change) {
  const hovered = document.querySelector(".rows > :hover, .more:hover");
  const top = hovered?.getBoundingClientRect().top ?? 0;
  change();
  if (hovered?.isConnected) scrollBy(0, hovered.getBoundingClientRect().top - top);
}

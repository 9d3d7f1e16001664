/** @import { Feed } from "./feed.js" */
/** @import { SteadyList } from "./steady.js" */
/** @import { Prompt } from "./types.js" */
import { Card } from "./card.js";
import { button, h, setText } from "./dom.js";
import { counted } from "./format.js";
import { holdWithin } from "./steady.js";

/** With more prompts than this, cards come folded and in groups. */
const MOST_UNFOLDED = 5;
/** A session with more prompts than this has the rest behind a button, so that it hides nobody else's. */
const MOST_FOR_A_SESSION = 5;
const MORE_AT_A_PRESS = 25;

/** @typedef {{ ids: string[], button: HTMLButtonElement, name: string }} Overflow */

/** The cards for the pending prompts that a page wants. Those that end stay, until the page is laid out anew. */
export class Queue {
  /** @type {Map<string, { card: Card, sessionId: string }>} */
  #cards = new Map();
  /** @type {Map<string, Overflow>} By session. */
  #overflows = new Map();
  /** @type {Set<string>} The prompts that have a card or are in an overflow. */
  #placed = new Set();
  #feed;
  #list;
  #isWanted;

  /**
   * @param {Feed} feed
   * @param {SteadyList} list
   * @param {(prompt: Prompt) => boolean} isWanted
   * @param {string} title A heading for the first cards. Without one, a crowd is grouped by project.
   */
  constructor(feed, list, isWanted, title = "") {
    this.#feed = feed;
    this.#list = list;
    this.#isWanted = isWanted;
    const prompts = this.#unplaced();
    const place = (/** @type {Prompt[]} */ some) =>
      some.flatMap((prompt) => this.#place(prompt, prompts.length));
    if (title) {
      list.addGroup(title, place(prompts));
    } else if (prompts.length > MOST_UNFOLDED) {
      for (const [project, ofProject] of grouped(prompts, ({ origin }) => origin.project)) {
        const bySession = [...grouped(ofProject, ({ origin }) => origin.sessionId).values()].flat();
        list.addGroup(project || "No project", place(bySession));
      }
    }
    this.tick();
  }

  get pendingCount() {
    return [...this.#feed.pending.values()].filter(this.#isWanted).length;
  }

  get endedCount() {
    return [...this.#cards.values()].filter(({ card }) => !card.isPending).length;
  }

  tick() {
    for (const { card } of this.#cards.values()) card.tick();
    const arrivals = this.#unplaced();
    const crowd = arrivals.length > 0 ? this.pendingCount : 0;
    for (const element of arrivals.flatMap((prompt) => this.#place(prompt, crowd))) this.#list.add(element);
    for (const overflow of this.#overflows.values()) {
      overflow.ids = overflow.ids.filter((id) => this.#feed.pending.has(id));
      overflow.button.disabled = overflow.ids.length === 0;
      setText(overflow.button, `${counted(overflow.ids.length, "more prompt")} from ${overflow.name}`);
    }
  }

  #unplaced() {
    if (this.#feed.viewer === "") return []; // A card's buttons depend on who is looking.
    const pending = [...this.#feed.pending.values()];
    return pending.filter((prompt) => !this.#placed.has(prompt.id) && this.#isWanted(prompt));
  }

  /**
   * Returns what must be added to the list for a prompt: a card, its session's overflow button, or nothing.
   * @param {Prompt} prompt
   * @param {number} crowd How many prompts the page has.
   * @returns {HTMLElement[]}
   */
  #place(prompt, crowd) {
    this.#placed.add(prompt.id);
    const { sessionId } = prompt.origin;
    const overflow = this.#overflows.get(sessionId);
    if (overflow && overflow.ids.length > 0) {
      overflow.ids.push(prompt.id);
      return [];
    }
    const siblings = [...this.#cards.values()].filter(
      (one) => one.sessionId === sessionId && one.card.isPending,
    );
    if (siblings.length < MOST_FOR_A_SESSION) return [this.#newCard(prompt, crowd <= MOST_UNFOLDED)];
    return [this.#newOverflow(prompt)];
  }

  /**
   * @param {Prompt} prompt
   * @param {boolean} isUnfolded
   */
  #newCard(prompt, isUnfolded) {
    const card = new Card(prompt, this.#feed, isUnfolded);
    this.#cards.set(prompt.id, { card, sessionId: prompt.origin.sessionId });
    return card.element;
  }

  /** @param {Prompt} first */
  #newOverflow(first) {
    const { agent, projectName, session, sessionId } = first.origin;
    const row = h("div", { class: "overflow" });
    const showMore = () => {
      const prompts = overflow.ids
        .splice(0, MORE_AT_A_PRESS)
        .flatMap((id) => this.#feed.pending.get(id) ?? []);
      const cards = prompts.map((prompt) => this.#newCard(prompt, false));
      row.before(...cards);
      cards[0]?.focus({ preventScroll: true });
      if (overflow.ids.length === 0) row.remove();
      holdWithin(document);
      this.tick();
    };
    const name = agent && projectName ? `${agent} in ${projectName}` : session;
    const overflow = { ids: [first.id], button: button("", "cancel", showMore), name };
    this.#overflows.set(sessionId, overflow);
    row.append(overflow.button);
    return row;
  }
}

/**
 * The groups are in the order of their first members.
 * @param {Prompt[]} prompts
 * @param {(prompt: Prompt) => string} keyOf
 */
export function grouped(prompts, keyOf) {
  /** @type {Map<string, Prompt[]>} */
  const groups = new Map();
  for (const prompt of prompts) {
    const group = groups.get(keyOf(prompt)) ?? [];
    group.push(prompt);
    groups.set(keyOf(prompt), group);
  }
  return groups;
}

/** @import { Feed } from "./feed.js" */
/** @import { Prompt } from "./types.js" */
import { notificationSwitch } from "./alerts.js";
import { get } from "./api.js";
import { Card } from "./card.js";
import { emptyState, h, heading } from "./dom.js";
import { counted } from "./format.js";
import { keyHints } from "./keys.js";
import { steadily } from "./steady.js";

const MOST_CARDS = 50;
const LINGER_MS = { ours: 2_000, others: 8_000 };

/** The cards, oldest first. They outlive a visit to another page, and so do the comments typed in them. */
export class Inbox {
  /** @type {Map<string, Card>} */
  #cards = new Map();
  /** @type {Card | null} The one that a link asked for. It stays when it has ended. */
  #linked = null;
  #feed;
  #list = h("div", { class: "cards" });
  #after = h("div", {});
  #isScheduled = false;

  /** @param {Feed} feed */
  constructor(feed) {
    this.#feed = feed;
    feed.listeners.push(this.#onChange.bind(this));
    setInterval(this.#refresh.bind(this), 500);
  }

  page() {
    this.#linked = null;
    this.#render();
    return [heading("Inbox", notificationSwitch()), this.#list, this.#after];
  }

  /** @param {string} id */
  async cardPage(id) {
    this.#linked = new Card(await get("prompt", { id }), this.#feed);
    this.#linked.refresh();
    void this.#confirmLinked();
    return [heading("Prompt", h("a", { href: "#/" }, "Whole inbox")), this.#linked.element];
  }

  /** It may have ended while it was being fetched, or before the feed connected. */
  async #confirmLinked() {
    const card = this.#linked;
    if (card?.prompt.state !== "pending" || this.#feed.pending.has(card.prompt.id)) return;
    const latest = await get("prompt", { id: card.prompt.id }).catch(() => card.prompt);
    if (latest.state !== "pending") card.end(latest);
  }

  /** @param {Prompt} [changed] */
  #onChange(changed) {
    if (changed && changed.state !== "pending") {
      if (this.#linked?.prompt.id === changed.id) this.#linked.end(changed);
      const card = this.#cards.get(changed.id);
      if (card) this.#retire(card, changed);
    } else if (changed) {
      for (const card of [this.#cards.get(changed.id), this.#linked]) {
        if (card?.prompt.id === changed.id) steadily(card.amend.bind(card, changed));
      }
    } else void this.#confirmLinked();
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    setTimeout(() => {
      this.#isScheduled = false;
      steadily(this.#render.bind(this));
    });
  }

  /**
   * @param {Card} card
   * @param {Prompt} prompt
   */
  #retire(card, prompt) {
    steadily(() => {
      card.end(prompt);
    });
    const remove = () => {
      this.#cards.delete(prompt.id);
      card.element.remove();
      this.#render();
    };
    setTimeout(steadily, card.isOurs ? LINGER_MS.ours : LINGER_MS.others, remove);
  }

  #render() {
    let open = [...this.#cards.values()].filter((card) => card.prompt.state === "pending").length;
    for (const prompt of this.#feed.pending.values()) {
      if (open >= MOST_CARDS) break;
      if (this.#cards.has(prompt.id)) continue;
      const card = new Card(prompt, this.#feed);
      this.#cards.set(prompt.id, card);
      this.#list.append(card.element);
      open += 1;
    }
    this.#after.replaceChildren(this.#ending(this.#feed.pending.size - open));
    this.#refresh();
  }

  /** @param {number} unshown */
  #ending(unshown) {
    if (unshown > 0)
      return h("p", { class: "hints" }, `${counted(unshown, "more prompt")} will follow these.`);
    if (this.#cards.size > 0) return keyHints();
    if (this.#feed.status === "connecting") return "";
    if (this.#feed.status === "disconnected") {
      return emptyState("The server is out of reach", "Prompts will appear here as soon as it is back.");
    }
    return emptyState(
      "Nothing is waiting for you",
      "When an agent needs an approval or an answer, it appears here.",
    );
  }

  #refresh() {
    for (const card of this.#cards.values()) card.refresh();
    this.#linked?.refresh();
  }
}

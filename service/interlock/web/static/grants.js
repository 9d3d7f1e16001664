/** @import { Feed } from "./feed.js" */
/** @import { Grant, Page } from "./types.js" */
import { get, post } from "./api.js";
import { emptyState, facts, h, heading } from "./dom.js";
import { moment, sentence } from "./format.js";
import { complain } from "./frame.js";
import { onDeliberatePress, replaceInPlace, SteadyList } from "./steady.js";
import { commandBlock, detailRows, originLine, remark, sessionLink } from "./text.js";

const ENDINGS = /** @type {const} */ ({
  approval: { verb: "Revoke", done: "Revoked", path: "revoke-approval" },
  departure: { verb: "Close", done: "Closed", path: "close-departure" },
});

/**
 * Every standing approval that is in force.
 * @param {Feed} feed
 * @returns {Promise<Page>}
 */
export async function standingPage(feed) {
  const list = new SteadyList();
  const grants = new Grants(feed, list, await allStanding());
  const nothing = emptyState("No standing approvals", "Choose “Approve for longer” on a card to give one.");
  return {
    content: [heading("Standing approvals"), list.element, nothing],
    tick: () => (nothing.hidden = !list.isEmpty),
    reload: async () => {
      grants.update(await allStanding());
    },
  };
}

/** Approvals and departures, each with the button that ends it. One that has ended keeps its place. */
export class Grants {
  /** @type {Map<string, GrantItem>} */
  #items = new Map();
  #feed;
  #list;

  /**
   * @param {Feed} feed
   * @param {SteadyList} list
   * @param {Grant[]} grants
   * @param {string} title A heading for the first of them.
   */
  constructor(feed, list, grants, title = "") {
    this.#feed = feed;
    this.#list = list;
    if (title) list.addGroup(title, grants.map(this.#newItem.bind(this)));
    else this.update(grants);
  }

  /** @param {Grant[]} grants All that are in force now. */
  update(grants) {
    const inForce = new Map(grants.map((grant) => [grant.id, grant]));
    for (const [id, item] of this.#items) item.update(inForce.get(id));
    for (const grant of grants) if (!this.#items.has(grant.id)) this.#list.add(this.#newItem(grant));
  }

  /** @param {Grant} grant */
  #newItem(grant) {
    const item = new GrantItem(grant, this.#feed.mayAnswer);
    this.#items.set(grant.id, item);
    return item.element;
  }
}

class GrantItem {
  #grant;
  #body;
  #button;
  #ending = h("span", { class: "ending", role: "status" });

  /**
   * @param {Grant} grant
   * @param {boolean} mayEnd
   */
  constructor(grant, mayEnd) {
    this.#grant = grant;
    this.#body = body(grant);
    this.#button = h("button", { type: "button", class: "secondary" }, ENDINGS[grant.kind].verb);
    onDeliberatePress(this.#button, this.#end.bind(this));
    const action = h("div", { class: "choices" }, mayEnd && this.#button, this.#ending);
    this.element = h("div", { class: "panel item", tabindex: "-1" }, this.#body, action);
  }

  /** @param {Grant | undefined} grant It is undefined once the grant is no longer in force. */
  update(grant) {
    if (!grant) {
      if (!this.#ending.textContent) this.#showEnded("Ended");
    } else if (JSON.stringify(grant) !== JSON.stringify(this.#grant)) {
      const fresh = body(grant);
      if (replaceInPlace(this.#body, fresh)) [this.#grant, this.#body] = [grant, fresh];
    }
  }

  async #end() {
    const { path, done } = ENDINGS[this.#grant.kind];
    this.element.focus({ preventScroll: true });
    this.#button.disabled = true;
    try {
      await post(path, { id: this.#grant.id });
      this.#showEnded(done);
    } catch (error) {
      complain(sentence(error));
      this.#button.disabled = false;
    }
  }

  /** @param {string} word */
  #showEnded(word) {
    this.#ending.textContent = word;
    this.element.classList.add("done");
  }
}

/** @param {Grant} grant */
function body(grant) {
  return h(
    "div",
    { class: "body" },
    h("p", {}, h("strong", { class: "kind" }, grant.title), originLine(grant.origin)),
    grant.covers && h("p", { class: "covers" }, "It covers ", remark(grant.covers), "."),
    grant.call.length > 0 && commandBlock(grant.call),
    facts([
      ...detailRows(grant.details),
      ["Lapses", grant.expiresAt !== null && moment(grant.expiresAt)],
      ["Session", sessionLink(grant.origin)],
    ]),
  );
}

async function allStanding() {
  let page = await get("standing", {});
  const all = [...page.items];
  while (page.next) {
    page = await get("standing", { page: page.next });
    all.push(...page.items);
  }
  return all;
}

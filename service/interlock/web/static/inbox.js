/** @import { Feed } from "./feed.js" */
/** @import { Page, Prompt } from "./types.js" */
import { notificationSwitch } from "./alerts.js";
import { get } from "./api.js";
import { Card } from "./card.js";
import { button, emptyState, h, heading } from "./dom.js";
import { keyHints } from "./keys.js";
import { grouped, Queue } from "./queue.js";
import { holdWithin, SteadyList } from "./steady.js";

/** Once nothing has been pending for this long, no tap can still be meant for an old card, and they go. */
const SWEEP_AFTER_MS = 60_000;

/**
 * @param {Feed} feed
 * @param {Record<string, string>} filter It may name a project or a session.
 * @returns {Page}
 */
export function inboxPage(feed, filter) {
  const isWanted = (/** @type {Prompt} */ { origin }) =>
    (filter["project"] ?? origin.project) === origin.project &&
    (filter["session"] ?? origin.sessionId) === origin.sessionId;
  const picker = filterPicker(feed, filter);
  const clear = button("Clear answered", "secondary", layOut);
  clear.dataset["key"] = "x";
  const toolbar = h("div", { class: "toolbar" }, picker.element, clear);
  const nothing = emptyState("Nothing is waiting for you", "When an agent needs an answer, it appears here.");
  const noMatch = emptyState("Nothing here is waiting", h("a", { href: "#/" }, "See the whole inbox"));
  const offline = emptyState("The server is out of reach", "Prompts will appear as soon as it is back.");
  const hints = keyHints(feed.mayAnswer);
  let list = new SteadyList();
  let queue = new Queue(feed, list, isWanted);
  let lastBusyAt = Date.now();

  function layOut() {
    const old = list;
    list = new SteadyList();
    queue = new Queue(feed, list, isWanted);
    old.element.replaceWith(list.element);
    holdWithin(document);
    tick();
  }

  function tick() {
    queue.tick();
    picker.update();
    if (list.isEmpty || queue.pendingCount > 0) lastBusyAt = Date.now();
    else if (Date.now() - lastBusyAt > SWEEP_AFTER_MS) layOut();
    const isLive = feed.status === "live";
    clear.disabled = queue.endedCount === 0;
    hints.hidden = list.isEmpty;
    nothing.hidden = !(list.isEmpty && isLive && feed.pending.size === 0);
    noMatch.hidden = !(list.isEmpty && isLive && feed.pending.size > 0);
    offline.hidden = !(list.isEmpty && !isLive);
  }

  const title = heading("Inbox", notificationSwitch());
  return { content: [title, toolbar, list.element, hints, nothing, noMatch, offline], tick };
}

/**
 * The one card that a link asks for.
 * @param {Feed} feed
 * @param {string} id
 * @returns {Promise<Page>}
 */
export async function promptPage(feed, id) {
  const prompt = await get("prompt", { id });
  if (!feed.find(id)) feed.note(prompt);
  const card = new Card(feed.find(id) ?? prompt, feed, true);
  const title = heading("Prompt", h("a", { href: "#/" }, "Whole inbox"));
  return { content: [title, card.element], tick: card.tick.bind(card) };
}

/**
 * A menu of the projects and sessions that have prompts. Each value is the query of an address.
 * @param {Feed} feed
 * @param {Record<string, string>} filter
 */
function filterPicker(feed, filter) {
  const element = h("select", { "aria-label": "Show prompts from" });
  const current = new URLSearchParams(filter).toString();
  let drawnAt = -1;
  element.addEventListener("change", () => (location.hash = `#/inbox?${element.value}`));

  /**
   * @param {string} label
   * @param {Record<string, string>} query
   * @param {number} count
   */
  function option(label, query, count) {
    return h("option", { value: new URLSearchParams(query).toString() }, `${label} (${String(count)})`);
  }

  function update() {
    if (drawnAt === feed.changes || document.activeElement === element) return;
    drawnAt = feed.changes;
    const prompts = [...feed.pending.values()];
    const projects = [...grouped(prompts, ({ origin }) => origin.project)].map(([project, some]) =>
      option(project || "No project", { project }, some.length),
    );
    const sessions = [...grouped(prompts, ({ origin }) => origin.sessionId)].map(([session, some]) => {
      const { agent, projectName, session: label } = some[0]?.origin ?? {};
      return option([agent, projectName, label].filter(Boolean).join(" · "), { session }, some.length);
    });
    element.replaceChildren(option("All prompts", {}, prompts.length));
    if (prompts.length > 0) {
      element.append(h("optgroup", { label: "Projects" }, ...projects));
      element.append(h("optgroup", { label: "Sessions" }, ...sessions));
    }
    if (![...element.options].some(({ value }) => value === current)) {
      element.append(option("This filter", filter, 0));
    }
    element.value = current;
  }

  return { element, update };
}

/** @import { Feed } from "./feed.js" */
/** @import { Frame } from "./frame.js" */
/** @import { Page } from "./types.js" */
import { button, emptyState, h, heading } from "./dom.js";
import { sentence } from "./format.js";
import { complain } from "./frame.js";
import { standingPage } from "./grants.js";
import { historyPage } from "./history.js";
import { inboxPage, promptPage } from "./inbox.js";
import { sessionPage, sessionsPage } from "./sessions.js";
import { snapshotPage, snapshotsPage } from "./snapshots.js";
import { holdWithin } from "./steady.js";

const RELOAD_EVERY_MS = 2_000;
/** A page rests this many times as long as its last reload took, so that a slow search is seldom repeated. */
const REST_FACTOR = 10;
const MOST_VISITS_KEPT = 10;
/** Back returns to these as they were left. Other pages have buttons that act, and are laid out anew. */
const KEPT_PAGES = ["history", "sessions", "snapshots"];

/** @typedef {(feed: Feed, query: Record<string, string>) => Page | Promise<Page>} Load */
/** @typedef {{ page: Page, view: HTMLElement, scroll: number, isKept: boolean }} Visit */

/** @type {Map<string, [tab: string, load: Load]>} */
const PAGES = new Map([
  ["prompt", ["inbox", (feed, query) => promptPage(feed, query["id"] ?? "")]],
  ["history", ["history", (_, query) => historyPage(query)]],
  ["sessions", ["sessions", sessionsPage]],
  ["session", ["sessions", (feed, query) => sessionPage(feed, query["id"] ?? "")]],
  ["standing", ["standing", standingPage]],
  ["snapshots", ["snapshots", snapshotsPage]],
  ["snapshot", ["snapshots", (feed, query) => snapshotPage(feed, query["id"] ?? "")]],
]);

/** Shows the page that the address names, and keeps it current. */
export class Router {
  element = h("main", { class: "page" });
  /** @type {Map<unknown, Visit>} By the state of the browser's history entry. */
  #visits = new Map();
  /** @type {Visit | null} */
  #current = null;
  #turn = 0;
  #nextReloadAt = 0;
  #feed;
  #frame;

  /**
   * @param {Feed} feed
   * @param {Frame} frame
   */
  constructor(feed, frame) {
    this.#feed = feed;
    this.#frame = frame;
    history.scrollRestoration = "manual";
  }

  async show() {
    const turn = ++this.#turn;
    if (this.#current) this.#current.scroll = scrollY;
    if (history.state === null) history.replaceState(Math.random(), "");
    const [name = "", search] = location.hash.slice("#/".length).split("?");
    const [tab, load] = PAGES.get(name) ?? ["inbox", inboxPage];
    const earlier = this.#visits.get(history.state);
    const query = Object.fromEntries(new URLSearchParams(search));
    const visit = earlier?.isKept ? earlier : await this.#load(load, query, KEPT_PAGES.includes(name));
    if (turn !== this.#turn) return;

    const focusedField = document.activeElement?.getAttribute("name");
    this.#remember(visit);
    this.#frame.select(tab);
    this.element.replaceChildren(visit.view);
    this.#nextReloadAt = visit === earlier ? 0 : Date.now() + RELOAD_EVERY_MS;
    this.tick();
    holdWithin(document);
    scrollTo(0, earlier?.scroll ?? 0);
    if (focusedField) document.getElementsByName(focusedField)[0]?.focus({ preventScroll: true });
  }

  tick() {
    if (this.#current) this.#frame.tick();
    this.#current?.page.tick?.();
    if (this.#feed.status === "live" && !document.hidden && Date.now() >= this.#nextReloadAt)
      void this.#reload();
  }

  /**
   * @param {Load} load
   * @param {Record<string, string>} query
   * @param {boolean} isKept
   * @returns {Promise<Visit>}
   */
  async #load(load, query, isKept) {
    try {
      const page = await load(this.#feed, query);
      return { page, view: h("div", {}, ...page.content), scroll: 0, isKept };
    } catch (error) {
      const retry = button("Try again", "secondary more", this.show.bind(this));
      const content = [
        heading("Not available"),
        emptyState("This page could not be loaded", sentence(error)),
        retry,
      ];
      return { page: { content }, view: h("div", {}, ...content), scroll: 0, isKept: false };
    }
  }

  /** @param {Visit} visit */
  #remember(visit) {
    this.#current = visit;
    this.#visits.delete(history.state);
    this.#visits.set(history.state, visit);
    const [oldest] = this.#visits.keys();
    if (this.#visits.size > MOST_VISITS_KEPT) this.#visits.delete(oldest);
  }

  async #reload() {
    const [began, turn] = [Date.now(), this.#turn];
    this.#nextReloadAt = Infinity;
    try {
      await this.#current?.page.reload?.();
    } catch (error) {
      complain(`This page is out of date. ${sentence(error)}`);
    }
    const rest = Math.max(RELOAD_EVERY_MS, REST_FACTOR * (Date.now() - began));
    if (turn === this.#turn) this.#nextReloadAt = Date.now() + rest;
  }
}

/** @import { Child } from "./types.js" */
import { announce } from "./alerts.js";
import { followOtherTabs, key } from "./api.js";
import { button, emptyState, h } from "./dom.js";
import { Feed } from "./feed.js";
import { sentence } from "./format.js";
import { frame } from "./frame.js";
import { historyPage } from "./history.js";
import { Inbox } from "./inbox.js";
import { onKey } from "./keys.js";
import { sessionPage, sessionsPage } from "./sessions.js";
import { hasLink, signInPage, spendLink } from "./sign-in.js";
import { steadily } from "./steady.js";

function start() {
  const feed = new Feed();
  const inbox = new Inbox(feed);
  const { elements, select } = frame(feed);
  const main = h("main", { class: "page" });
  let visits = 0;

  /** @returns {[tab: string, content: Child[] | Promise<Child[]>]} */
  function pageInAddress() {
    const [page, search] = location.hash.slice("#/".length).split("?");
    const query = Object.fromEntries(new URLSearchParams(search));
    if (page === "history") return ["history", historyPage(query)];
    if (page === "sessions") return ["sessions", sessionsPage()];
    if (page === "session") return ["sessions", sessionPage(query["id"] ?? "")];
    return ["inbox", page === "prompt" ? inbox.cardPage(query["id"] ?? "") : inbox.page()];
  }

  async function show() {
    const visit = ++visits;
    const [tab, loading] = pageInAddress();
    select(tab);
    const content = await Promise.resolve(loading).catch((/** @type {unknown} */ error) => [
      emptyState("This page could not be loaded", sentence(error)),
      button("Try again", "secondary more", show),
    ]);
    if (visit !== visits) return;
    scrollTo(0, 0);
    steadily(() => {
      main.replaceChildren(h("div", {}, ...content));
    });
  }

  document.body.replaceChildren(...elements, main);
  announce(feed);
  feed.connect();
  addEventListener("keydown", onKey);
  addEventListener("hashchange", () => void show());
  void show();
}

// A link pasted into an open tab changes only the fragment.
addEventListener("hashchange", () => {
  if (hasLink()) location.reload();
});
const complaint = await spendLink();
followOtherTabs();
if (key()) start();
else document.body.replaceChildren(signInPage(complaint));

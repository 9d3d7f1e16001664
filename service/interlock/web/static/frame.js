/** @import { Feed } from "./feed.js" */
import { forget, key, post } from "./api.js";
import { button, h, setText } from "./dom.js";
import { sentence } from "./format.js";

const STATUS = { connecting: "Connecting", live: "Live", disconnected: "Disconnected" };
const TABS = {
  inbox: "Inbox",
  history: "History",
  sessions: "Sessions",
  standing: "Standing",
  snapshots: "Snapshots",
};
const MOST_COUNTED = 99;
const COMPLAINT_MS = 10_000;

/** @type {{ text: string, until: number }} */
let complaint = { text: "", until: 0 };

/**
 * Tells of a failure for a while, in the banner.
 * @param {string} text
 */
export function complain(text) {
  complaint = { text, until: Date.now() + COMPLAINT_MS };
}

/** What surrounds every page. Its banner floats, so that it moves no card. */
export class Frame {
  #feed;
  #count = h("span", { class: "count" });
  #status = h("span", { class: "status", role: "status" });
  #viewer = h("span", { class: "viewer" });
  #banner = h("p", { class: "banner", role: "alert" });
  #watch = h("p", { class: "watch-notice" });
  #tabs = Object.entries(TABS).map(([name, label]) =>
    h("a", { href: `#/${name}`, "data-tab": name }, label, name === "inbox" && this.#count),
  );

  /** @param {Feed} feed */
  constructor(feed) {
    this.#feed = feed;
    const brand = h("span", { class: "brand" }, h("img", { src: "static/logo.svg", alt: "" }), "Interlock");
    const account = h(
      "div",
      { class: "account" },
      this.#status,
      this.#viewer,
      button("Sign out", "cancel", signOut),
    );
    const bar = h("div", {}, brand, h("nav", {}, ...this.#tabs), account);
    this.element = h("header", { class: "bar" }, bar, this.#watch, this.#banner);
    this.tick();
  }

  /**
   * Called as a page is shown, which is when the notice of watch mode may take or give up room.
   * @param {string} tabName
   */
  select(tabName) {
    for (const tab of this.#tabs) tab.ariaCurrent = tab.dataset["tab"] === tabName ? "page" : null;
    this.#watch.textContent = this.#feed.watchNotice;
  }

  tick() {
    const feed = this.#feed;
    const { size } = feed.pending;
    setText(this.#count, size > MOST_COUNTED ? `${String(MOST_COUNTED)}+` : String(size || ""));
    setText(this.#status, STATUS[feed.status]);
    this.#status.dataset["status"] = feed.status;
    setText(this.#viewer, feed.viewer && !feed.mayAnswer ? `${feed.viewer} (auditor)` : feed.viewer);
    this.#viewer.title = `Signed in as ${this.#viewer.textContent}`;
    this.#watch.classList.toggle("outdated", this.#watch.textContent !== feed.watchNotice);
    setText(this.#banner, this.#news());
  }

  #news() {
    const { status, watchNotice } = this.#feed;
    if (status === "disconnected") return "The server is not answering. What you see may be out of date.";
    if (Date.now() < complaint.until) return complaint.text;
    if (this.#watch.textContent !== watchNotice) return watchNotice || "Watch mode is now off.";
    return "";
  }
}

async function signOut() {
  try {
    await post("sign-out", {});
    sessionStorage.clear();
    forget(key());
  } catch (error) {
    complain(`Still signed in. ${sentence(error)}`);
  }
}

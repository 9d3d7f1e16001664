/** @import { Feed } from "./feed.js" */
import { forget, key, post } from "./api.js";
import { button, h } from "./dom.js";
import { sentence } from "./format.js";

const STATUS = { connecting: "Connecting", live: "Live", disconnected: "Disconnected" };
const TABS = { inbox: "Inbox", history: "History", sessions: "Sessions" };

/**
 * What surrounds every page. Its banner floats, so that it moves no card.
 * @param {Feed} feed
 */
export function frame(feed) {
  const count = h("span", { class: "count" });
  const status = h("span", { class: "status", role: "status" }, STATUS.connecting);
  const banner = h("p", { class: "banner", role: "alert" });
  const tabs = Object.entries(TABS).map(([name, label]) =>
    h("a", { href: `#/${name}`, "data-tab": name }, label, name === "inbox" && count),
  );
  const signOut = button("Sign out", "cancel", async () => {
    try {
      await post("sign-out", {});
      forget(key());
    } catch (error) {
      banner.textContent = `Still signed in. ${sentence(error)}`;
    }
  });
  feed.listeners.push((prompt) => {
    count.textContent = feed.pending.size > 0 ? String(feed.pending.size) : "";
    if (prompt) return;
    status.textContent = STATUS[feed.status];
    status.dataset["status"] = feed.status;
    signOut.title = `Signed in as ${feed.reviewer}`;
    banner.textContent = feed.status === "live" ? "" : "Reconnecting. Nothing gated runs without an answer.";
  });
  const brand = h("span", { class: "brand" }, h("img", { src: "static/logo.svg", alt: "" }), "Interlock");
  return {
    elements: [
      h("header", { class: "bar" }, h("div", {}, brand, h("nav", {}, ...tabs), status, signOut)),
      banner,
    ],
    /** @param {string} name */
    select: (name) => {
      for (const tab of tabs) tab.ariaCurrent = tab.dataset["tab"] === name ? "page" : null;
    },
  };
}

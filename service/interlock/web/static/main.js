import { announce } from "./alerts.js";
import { followOtherTabs, key } from "./api.js";
import { Feed } from "./feed.js";
import { Frame } from "./frame.js";
import { listenToKeys } from "./keys.js";
import { Router } from "./router.js";
import { finishSigningIn, hasLink, signInPage } from "./sign-in.js";

const TICK_MS = 500;

function start() {
  const feed = new Feed();
  const frame = new Frame(feed);
  const router = new Router(feed, frame);
  /** @type {Feed["status"]} The feed's status when the first page was laid out. */
  let laidOutWhile = "connecting";
  let isTickDue = false;

  function tick() {
    isTickDue = false;
    // The first page waits for the feed, which says what is pending and who is looking.
    // If the feed fails at first, the page is laid out again once it works.
    if (laidOutWhile !== "live" && feed.status !== laidOutWhile) {
      laidOutWhile = feed.status;
      void router.show();
    }
    router.tick();
  }

  addEventListener("hashchange", () => {
    if (laidOutWhile !== "connecting") void router.show();
  });
  // A burst of prompts is drawn once.
  feed.listeners.push(() => {
    if (!isTickDue) setTimeout(tick);
    isTickDue = true;
  });
  setInterval(tick, TICK_MS);
  document.body.replaceChildren(frame.element, router.element);
  announce(feed);
  listenToKeys();
  feed.connect();
}

// A link pasted into an open tab changes only the fragment.
addEventListener("hashchange", () => {
  if (hasLink()) location.reload();
});
const complaint = await finishSigningIn();
followOtherTabs();
if (key()) start();
else document.body.replaceChildren(await signInPage(complaint));

/** @import { Feed } from "./feed.js" */
import { button, route } from "./dom.js";

const WANTED = "interlock-notify";

/**
 * Keeps the count in the tab's title, and notifies of new prompts while the page is not in front.
 * @param {Feed} feed
 */
export function announce(feed) {
  /** @type {Map<string, Notification>} */
  const shown = new Map();
  feed.listeners.push((prompt) => {
    const count = feed.pending.size > 0 ? `(${String(feed.pending.size)}) ` : "";
    document.title = `${count}Interlock${feed.status === "disconnected" ? " · disconnected" : ""}`;
    if (!prompt) return;
    if (prompt.state !== "pending") {
      shown.get(prompt.id)?.close();
      shown.delete(prompt.id);
      return;
    }
    if (shown.has(prompt.id) || !isOn() || document.hasFocus()) return;
    // It holds none of the agent's words: some desktops read markup in it, and all show it on a locked screen.
    const body =
      prompt.subject.kind === "approval" ? "An agent needs your approval." : "An agent has a question.";
    const notification = notify(body, prompt.id);
    if (notification) shown.set(prompt.id, notification);
  });
}

export function notificationSwitch() {
  if (!("Notification" in window) || !isSecureContext) return null;
  const show = () => {
    element.ariaPressed = String(isOn());
    element.disabled = Notification.permission === "denied";
    element.title = element.disabled ? "This browser blocks notifications from this page." : "";
  };
  const element = button("Notifications", "switch", async () => {
    if (isOn()) localStorage.removeItem(WANTED);
    else if ((await Notification.requestPermission()) === "granted") localStorage.setItem(WANTED, "yes");
    show();
  });
  show();
  return element;
}

function isOn() {
  return localStorage.getItem(WANTED) !== null && Notification.permission === "granted";
}

/**
 * @param {string} body
 * @param {string} id
 */
function notify(body, id) {
  try {
    const notification = new Notification("Interlock", { body, tag: id });
    notification.onclick = () => {
      location.hash = route("prompt", { id });
      focus();
    };
    return notification;
  } catch {
    return null; // Phones allow notifications only from a service worker.
  }
}

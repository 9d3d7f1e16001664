// No key answers by itself. A shortcut only moves the focus; Enter, after a pause, presses what has it.
import { h } from "./dom.js";
import { hold } from "./steady.js";

export function keyHints() {
  const hint = (/** @type {string[]} */ keys, /** @type {string} */ meaning) =>
    h("span", {}, ...keys.map((key) => h("kbd", {}, key)), meaning);
  return h(
    "p",
    { class: "hints keys" },
    hint(["j", "k"], "select"),
    hint(["a"], "approve"),
    hint(["d"], "decline"),
    hint(["1–4"], "option"),
    hint(["c"], "comment"),
    hint(["Enter"], "confirm"),
  );
}

/** @param {KeyboardEvent} event */
export function onKey(event) {
  const { key, target } = event;
  if (!(target instanceof Element) || event.ctrlKey || event.metaKey || event.altKey) return;
  const card = target.closest("article");
  if (key === "Escape") card?.focus();
  if (target.matches("input, select") || key.length > 1 || key === " ") return;
  if (key === "j" || key === "k") {
    step(card, key === "j" ? 1 : -1);
  } else if (card) {
    const button = [...card.querySelectorAll("button")].find((button) => button.dataset["key"] === key);
    if (button?.parentElement) hold(button.parentElement);
    // Any other key takes the focus off a button, so that typing into the wrong window presses nothing.
    (button ?? (key === "c" ? card.querySelector("input") : null) ?? card).focus();
    event.preventDefault();
  }
}

/**
 * @param {HTMLElement | null} from
 * @param {number} direction
 */
function step(from, direction) {
  const cards = [...document.querySelectorAll("article")].filter((c) => c === from || !c.dataset["ended"]);
  const next = (from ? cards[cards.indexOf(from) + direction] : cards[0]) ?? from;
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

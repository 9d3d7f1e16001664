// No key answers by itself. A shortcut only moves the focus; Enter, after a pause, presses what has it.
import { h } from "./dom.js";
import { hold } from "./steady.js";

/** @type {HTMLElement | null} The card that last had the focus. `j` and `k` go on from it. */
let lastCard = null;

/** @param {boolean} mayAnswer */
export function keyHints(mayAnswer) {
  const hint = (/** @type {string[]} */ keys, /** @type {string} */ meaning) =>
    h("span", {}, ...keys.map((key) => h("kbd", {}, key)), meaning);
  const answering = [
    hint(["a"], "approve"),
    hint(["d"], "decline"),
    hint(["1–4"], "option"),
    hint(["c"], "comment"),
    hint(["Enter"], "confirm"),
  ];
  const all = [hint(["j", "k"], "select"), ...(mayAnswer ? answering : []), hint(["x"], "clear answered")];
  return h("p", { class: "hints keys" }, ...all);
}

export function listenToKeys() {
  addEventListener("keydown", onKey);
  addEventListener("focusin", ({ target }) => {
    if (target instanceof Element) lastCard = target.closest("article") ?? lastCard;
  });
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const { key, target } = event;
  if (!(target instanceof Element) || event.ctrlKey || event.metaKey || event.altKey) return;
  const card = target.closest("article");
  if (key === "Escape") card?.focus();
  if (target.matches("input, select") || key.length > 1 || key === " ") return;
  if (key === "j" || key === "k") {
    step(key === "j" ? 1 : -1);
  } else if (key === "x") {
    card?.focus();
    buttonFor(document, key)?.click();
  } else if (card) {
    moveWithin(card, key);
    event.preventDefault();
  }
}

/**
 * @param {HTMLElement} card
 * @param {string} key
 */
function moveWithin(card, key) {
  // Any other key takes the focus off a button, so that typing into the wrong window presses nothing.
  card.focus();
  const button = buttonFor(card, key);
  if (button?.parentElement) hold(button.parentElement);
  button?.focus();
  if (key === "c") /** @type {HTMLElement | null} */ (card.querySelector(".comment"))?.focus();
}

/**
 * @param {ParentNode} part
 * @param {string} key
 */
function buttonFor(part, key) {
  return [...part.querySelectorAll("button")].find((button) => button.dataset["key"] === key);
}

/**
 * Goes to the next pending card, and unfolds it.
 * @param {number} direction
 */
function step(direction) {
  const from = lastCard?.isConnected ? lastCard : null;
  const cards = [...document.querySelectorAll("article")].filter((c) => c === from || !c.dataset["ended"]);
  const next = (from ? cards[cards.indexOf(from) + direction] : cards[0]) ?? from;
  if (next?.matches(".folded")) next.querySelector("button")?.click();
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

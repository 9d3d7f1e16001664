// INVARIANT: a button that answers, revokes or restores moves only when the user asks for it.
// So what has ended keeps its place and its size, and what is new goes at the end. Even then, a button that
// has only just arrived under the pointer or the focus was not what the user aimed at, and it waits a moment.

import { h } from "./dom.js";

const HOLD_MS = 600;
/** @type {WeakMap<Element, number>} */
const timers = new WeakMap();

/** A list whose items stay where they are. */
export class SteadyList {
  element = h("div", { class: "steady" });
  #needsDivider = false;

  get isEmpty() {
    return this.element.childElementCount === 0;
  }

  /**
   * Adds items under a heading, as the page is first laid out.
   * @param {string} title
   * @param {HTMLElement[]} items
   */
  addGroup(title, items) {
    if (items.length === 0) return;
    this.element.append(h("h2", { class: "group" }, title), ...items);
    this.#needsDivider = true;
  }

  /** @param {HTMLElement} item */
  add(item) {
    if (this.#needsDivider) this.element.append(h("h2", { class: "group" }, "New"));
    this.#needsDivider = false;
    this.element.append(item);
    holdWithin(item);
  }
}

/**
 * Replaces an element unless that would move what is below it, and says whether it did.
 * @param {HTMLElement} old
 * @param {HTMLElement} fresh
 */
export function replaceInPlace(old, fresh) {
  const { height } = old.getBoundingClientRect();
  old.replaceWith(fresh);
  if (fresh.getBoundingClientRect().height === height) return true;
  fresh.replaceWith(old);
  return false;
}

/**
 * Keeps a group of buttons from acting for a moment.
 * @param {Element} group
 */
export function hold(group) {
  clearTimeout(timers.get(group));
  const set = (/** @type {string | null} */ value) => {
    for (const button of group.querySelectorAll("button")) button.ariaDisabled = value;
  };
  set("true");
  timers.set(group, setTimeout(set, HOLD_MS, null));
}

/** @param {ParentNode} part */
export function holdWithin(part) {
  part.querySelectorAll(".choices").forEach(hold);
}

/**
 * Calls `act` for a press that both began and ended while the button was not held.
 * @param {HTMLButtonElement} button
 * @param {() => unknown} act
 */
export function onDeliberatePress(button, act) {
  let beganHeld = false;
  button.addEventListener("pointerdown", () => (beganHeld = button.ariaDisabled === "true"));
  button.addEventListener("keydown", (event) => (beganHeld = event.repeat || button.ariaDisabled === "true"));
  button.addEventListener("click", () => {
    if (!beganHeld && button.ariaDisabled !== "true") act();
    beganHeld = false;
  });
  return button;
}

function holdAll() {
  holdWithin(document);
}

// The click that brings the window forward is no answer, nor is the second click on something that unfolds.
addEventListener("focus", holdAll);
addEventListener("toggle", holdAll, { capture: true });

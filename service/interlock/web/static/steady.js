// A button that has only just arrived under the pointer, or under the focus, was not what the user aimed at.

const HOLD_MS = 600;
/** @type {WeakMap<Element, number>} */
const timers = new WeakMap();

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

/**
 * Makes a change to the page, and holds each group of buttons that it adds or moves.
 * @param {() => void} change
 */
export function steadily(change) {
  const before = places();
  change();
  for (const [group, top] of places()) if (before.get(group) !== top) hold(group);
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

function places() {
  const groups = [...document.querySelectorAll(".choices")];
  return new Map(groups.map((group) => [group, group.getBoundingClientRect().top]));
}

// The click that brings the window forward is not an answer either.
addEventListener("focus", () => {
  document.querySelectorAll(".choices").forEach(hold);
});

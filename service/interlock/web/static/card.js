/** @import { Feed } from "./feed.js" */
/** @import { Option, Prompt } from "./types.js" */
import { ApiError, post } from "./api.js";
import { ackBody, approvalBody } from "./card-body.js";
import { h } from "./dom.js";
import { countdown, sentence } from "./format.js";
import { onDeliberatePress, steadily } from "./steady.js";

/** @type {Option[]} */
const APPROVAL_OPTIONS = [
  { id: "decline", label: "Decline", kind: "secondary" },
  { id: "approve", label: "Approve once", kind: "primary" },
];
const URGENT_SECONDS = 60;

export class Card {
  /** Whether the answer was given on this card. */
  isOurs = false;
  #feed;
  #sent = "";
  #clock = h("span", { class: "clock", role: "timer" });
  #problem = h("p", { class: "problem", role: "alert" });
  #outcome = h("p", { class: "outcome", role: "status" });
  #controls;
  #comment = h("input", {
    "aria-label": "Comment for the agent",
    placeholder: "Comment for the agent (optional)",
    maxlength: "16384",
    autocomplete: "off",
  });

  /**
   * @param {Prompt} prompt
   * @param {Feed} feed
   */
  constructor(prompt, feed) {
    this.prompt = prompt;
    this.#feed = feed;
    const isApproval = prompt.kind === "approval";
    const buttons = (isApproval ? APPROVAL_OPTIONS : prompt.options).map(({ id, label, kind }, place) => {
      const shortcut = isApproval ? id.charAt(0) : String(place + 1);
      const button = h("button", { type: "button", class: kind, "data-key": shortcut }, label);
      return onDeliberatePress(button, () => this.#answer(id));
    });
    this.#controls = h("fieldset", {}, this.#comment, h("div", { class: "choices" }, ...buttons));
    const title = isApproval ? "Approval needed" : "Question";
    this.element = h(
      "article",
      { class: `card ${prompt.kind}`, id: prompt.id, tabindex: "-1", "aria-label": title },
      h("header", {}, h("h2", {}, title), this.#clock),
      this.#body(),
      h("footer", {}, this.#controls, this.#outcome),
    );
    if (prompt.state !== "pending") this.end(prompt);
  }

  /**
   * Shows a reason that the agent gave after the card appeared.
   * @param {Prompt} prompt
   */
  amend(prompt) {
    if (this.prompt.state !== "pending") return;
    this.prompt = prompt;
    this.#problem.parentElement?.replaceWith(this.#body());
  }

  /** Brings the countdown and the controls up to date. */
  refresh() {
    const isPending = this.prompt.state === "pending";
    const left = this.prompt.deadline - this.#feed.now;
    this.#clock.textContent = isPending ? countdown(left) : "";
    this.#clock.classList.toggle("urgent", left < URGENT_SECONDS);
    const isOffline = this.#feed.status !== "live";
    for (const button of this.#controls.querySelectorAll("button")) {
      button.disabled = !isPending || isOffline || this.#sent !== "";
    }
  }

  /**
   * Shows the outcome in place of the controls. The card keeps its size, so nothing below it moves.
   * @param {Prompt} prompt
   */
  end(prompt) {
    if (this.element.dataset["ended"]) return;
    this.prompt = prompt;
    this.isOurs =
      this.#sent !== "" && this.#sent === prompt.choice && prompt.reviewer === this.#feed.reviewer;
    if (this.#controls.contains(document.activeElement)) this.element.focus({ preventScroll: true });
    this.#controls.inert = true;
    this.element.dataset["ended"] = prompt.state;
    const [result, detail] = outcome(prompt, this.isOurs);
    this.#outcome.replaceChildren(h("strong", {}, result), " ", detail);
    this.refresh();
  }

  #body() {
    const parts = this.prompt.kind === "approval" ? approvalBody(this.prompt) : ackBody(this.prompt);
    return h("div", { class: "body" }, ...parts, this.#problem);
  }

  /** @param {string} choice */
  async #answer(choice) {
    this.#sent = choice;
    this.element.focus({ preventScroll: true });
    this.refresh();
    try {
      const answered = await post("answer", { id: this.prompt.id, choice, comment: this.#comment.value });
      this.#feed.note(answered);
      this.end(answered);
    } catch (error) {
      this.#sent = "";
      if (error instanceof ApiError && error.status === 409) this.end(await this.#feed.lookUp(this.prompt));
      else steadily(() => (this.#problem.textContent = sentence(error)));
    }
    this.refresh();
  }
}

/**
 * @param {Prompt} prompt
 * @param {boolean} isOurs
 * @returns {[string, string]}
 */
function outcome(prompt, isOurs) {
  if (prompt.state === "timed_out") return ["Timed out.", "Nobody answered, and the agent was told so."];
  if (prompt.state === "cancelled") return ["Withdrawn.", "The agent no longer asks."];
  if (prompt.state === "ended") return ["No longer pending.", "It ended while this page was away."];
  const option = prompt.kind === "ack" ? prompt.options.find(({ id }) => id === prompt.choice) : null;
  const verb = prompt.state === "approved" ? "Approved once" : "Declined";
  const result = option ? `Chose “${option.label}”` : verb;
  return isOurs ? [`${result}.`, ""] : ["Answered elsewhere.", `${result}, by ${prompt.reviewer}.`];
}

/** @import { Feed } from "./feed.js" */
/** @import { Prompt } from "./types.js" */
import { ApiError, post } from "./api.js";
import { cardBody } from "./card-body.js";
import { Controls, dropDraft } from "./card-controls.js";
import { button, h, setText } from "./dom.js";
import { countdown, sentence } from "./format.js";
import { holdWithin, replaceInPlace } from "./steady.js";
import { headline, originLine } from "./text.js";

const URGENT_SECONDS = 60;
const CONFLICT = 409;
const ENDINGS = {
  approved: "Approved",
  declined: "Declined",
  answered: "Answered",
  timed_out: "Timed out",
  cancelled: "Withdrawn",
  ended: "Ended",
};

/** One prompt. Its height changes only when the user folds or unfolds some part of it. */
export class Card {
  #feed;
  /** The prompt as the feed last gave it. */
  #latest;
  /** The prompt as the body shows it. It lags behind if showing a change would move a button. */
  #shown;
  /** @type {HTMLElement | null} It is null while the card is folded. */
  #body = null;
  /** @type {Controls | null} */
  #controls = null;
  /** The choice that was last sent from here. */
  #sent = "";
  #isSending = false;
  #problem = "";
  #clock = h("span", { class: "clock", role: "timer" });
  #note = h("span", {});
  #outcome = h("p", { class: "outcome", role: "status" });
  #showChange = button("Show the change", "link", this.unfold.bind(this));
  #fold;
  #header;

  /**
   * @param {Prompt} prompt
   * @param {Feed} feed
   * @param {boolean} isUnfolded
   */
  constructor(prompt, feed, isUnfolded) {
    const { subject } = prompt;
    this.#feed = feed;
    this.#latest = this.#shown = prompt;
    const title = h("span", { class: "title" }, subject.title);
    this.#fold = h("button", { type: "button", class: "fold", "aria-expanded": "false" }, title);
    this.#fold.addEventListener("click", this.#toggle.bind(this));
    const brief = headline(subject.headline, subject.kind === "approval", "headline");
    this.#header = h("header", {}, h("h2", {}, this.#fold), this.#clock, originLine(prompt.origin), brief);
    const attributes = { class: `card ${subject.kind} folded`, id: prompt.id, tabindex: "-1" };
    this.element = h("article", { ...attributes, "aria-label": subject.title }, this.#header);
    if (isUnfolded) this.#draw();
    if (prompt.state !== "pending") this.#end(prompt, true);
    this.tick();
  }

  get isPending() {
    return this.#latest.state === "pending";
  }

  /** Shows the whole of the prompt as it now stands. */
  unfold() {
    this.#draw();
    this.element.focus({ preventScroll: true });
    holdWithin(document);
    this.tick();
  }

  /** Brings the card up to date with the feed and the clock. */
  tick() {
    if (!this.isPending) return;
    const latest = this.#feed.find(this.#latest.id) ?? this.#latest;
    if (latest.state !== "pending") {
      this.#end(latest, this.#latest.agentIsWaiting);
      return;
    }
    if (latest !== this.#latest) this.#amend(latest);
    const left = latest.deadline - this.#feed.now;
    setText(this.#clock, countdown(left, this.#body !== null || left < URGENT_SECONDS));
    this.#clock.classList.toggle("urgent", left < URGENT_SECONDS);
    if (!this.#body) return;
    const isBehind = this.#shown !== latest;
    const mayAnswer = this.#feed.status === "live" && !this.#isSending && !isBehind;
    this.#controls?.enable(mayAnswer, latest.whyNotApprove === "");
    this.#showChange.hidden = !isBehind;
    setText(this.#note, isBehind ? "This request has changed." : this.#problem || standing(latest));
    this.#note.classList.toggle("warning", isBehind || this.#problem !== "" || !latest.agentIsWaiting);
  }

  #toggle() {
    if (!this.#body) {
      this.unfold();
      return;
    }
    this.#body = this.#controls = null;
    this.element.replaceChildren(this.#header);
    this.element.classList.add("folded");
    this.#fold.ariaExpanded = "false";
    this.#fold.focus({ preventScroll: true });
    holdWithin(document);
    this.tick();
  }

  #draw() {
    this.#shown = this.#latest;
    this.#body = cardBody(this.#shown);
    const hasControls = this.isPending && this.#feed.mayAnswer;
    this.#controls = hasControls ? new Controls(this.#shown, this.#answer.bind(this)) : null;
    const note = h(
      "p",
      { class: "note" },
      h("span", { "aria-live": "polite" }, this.#note, this.#showChange),
    );
    const asking = h("div", { class: "asking" }, note, this.#controls?.element);
    this.element.replaceChildren(this.#header, this.#body, h("footer", {}, asking, this.#outcome));
    this.element.classList.remove("folded");
    this.#fold.ariaExpanded = "true";
  }

  /**
   * A late reason is shown at once if it fits. Any other change waits for the user, who must not miss it.
   * @param {Prompt} latest
   */
  #amend(latest) {
    this.#problem = "";
    this.#latest = latest;
    if (!this.#body || JSON.stringify(latest.subject) !== JSON.stringify(this.#shown.subject)) return;
    if (latest.reason !== this.#shown.reason) {
      const body = cardBody(latest);
      if (!replaceInPlace(this.#body, body)) return;
      this.#body = body;
    }
    this.#shown = latest;
  }

  /**
   * Lays the outcome over the controls, which keep their room.
   * @param {Prompt} prompt
   * @param {boolean} agentWasWaiting
   */
  #end(prompt, agentWasWaiting) {
    if (prompt.state === "pending") return;
    this.#latest = prompt;
    dropDraft(prompt.id);
    if (this.element.querySelector("footer :focus")) this.element.focus({ preventScroll: true });
    this.#controls?.enable(false, false);
    this.element.dataset["ended"] = prompt.state;
    this.#clock.textContent = ENDINGS[prompt.state];
    this.#clock.classList.remove("urgent");
    const isOurs = this.#sent === prompt.choice && prompt.reviewer === this.#feed.viewer;
    const notes = [
      prompt.reviewer && !isOurs && `Answered elsewhere, by ${prompt.reviewer}.`,
      prompt.reviewer && !agentWasWaiting && "The agent had stopped waiting. Tell it to try again.",
    ];
    const words = h("span", {}, h("strong", {}, prompt.outcome), " ", notes.filter(Boolean).join(" "));
    this.#outcome.replaceChildren(words);
  }

  /** @param {{ choice: string, comment: string, scope: string | null }} answer */
  async #answer(answer) {
    this.#sent = answer.choice;
    this.#isSending = true;
    this.#problem = "";
    this.element.focus({ preventScroll: true });
    this.tick();
    try {
      this.#feed.note(await post("answer", { id: this.#latest.id, ...answer }));
    } catch (error) {
      // Without a reply, the answer may still have been taken. The feed will say.
      const isUnsure = error instanceof ApiError && error.status === 0;
      if (!isUnsure) this.#sent = "";
      this.#problem = isUnsure
        ? "The server did not reply. Your answer may not have reached it."
        : sentence(error);
      if (error instanceof ApiError && error.status === CONFLICT) await this.#feed.lookUp(this.#latest);
    }
    this.#isSending = false;
    this.tick();
  }
}

/**
 * Where a pending prompt stands.
 * @param {Prompt} prompt
 */
function standing(prompt) {
  const stopped =
    !prompt.agentIsWaiting && "The agent is not waiting now. It must try again to get your answer.";
  return (
    [prompt.approvals, prompt.whyNotApprove, stopped].filter(Boolean).join(" ") || "The agent is waiting."
  );
}

/** @import { Choice, Offer, Prompt } from "./types.js" */
import { h } from "./dom.js";
import { hold, onDeliberatePress } from "./steady.js";
import { remark } from "./text.js";

const APPROVE = "approve";
const MOST_COMMENT_CHARACTERS = 16_384;

/** The comment, the scope and the buttons of one card. */
export class Controls {
  /** @type {Offer | null} The wider scope that the reviewer has picked. Without one, an approval is for once. */
  #offer = null;
  /** @type {Map<string, HTMLButtonElement>} */
  #buttons;
  #choices;
  #comment;

  /**
   * @param {Prompt} prompt
   * @param {(answer: { choice: string, comment: string, scope: string | null }) => unknown} send
   */
  constructor(prompt, send) {
    this.#comment = commentField(prompt.id);
    this.#buttons = new Map(
      prompt.subject.choices.map((choice, place) => {
        const button = choiceButton(choice, prompt.subject.kind === "ack" ? String(place + 1) : "");
        onDeliberatePress(button, () => {
          const scope = choice.id === APPROVE && this.#offer ? this.#offer.scope : null;
          send({ choice: choice.id, comment: this.#comment.value, scope });
        });
        return [choice.id, button];
      }),
    );
    this.#choices = h("div", { class: "choices" }, ...this.#buttons.values());
    const scopes = prompt.subject.offers.length > 0 && this.#scopes(prompt);
    this.element = h("div", { class: "controls" }, scopes, this.#comment, this.#choices);
  }

  /**
   * @param {boolean} mayAnswer
   * @param {boolean} mayApprove
   */
  enable(mayAnswer, mayApprove) {
    for (const [id, button] of this.#buttons) {
      const isOff = !mayAnswer || (id === APPROVE && !mayApprove);
      if (button.disabled !== isOff) button.disabled = isOff;
    }
  }

  /** @param {Prompt} prompt */
  #scopes(prompt) {
    const covers = "only this exact call, one time";
    const once = { scope: "once", label: this.#buttons.get(APPROVE)?.textContent ?? "", covers };
    const options = [once, ...prompt.subject.offers].map((offer) => {
      const radio = h("input", { type: "radio", name: `scope-${prompt.id}`, autocomplete: "off" });
      radio.checked = offer === once;
      radio.addEventListener("change", () => {
        this.#pick(offer);
      });
      return h(
        "label",
        {},
        radio,
        h("b", {}, offer.label),
        h("span", {}, "Covers ", remark(offer.covers), "."),
      );
    });
    const group = h("div", { role: "radiogroup", "aria-label": "How far the approval reaches" }, ...options);
    const details = h("details", { class: "scopes" }, h("summary", {}, "Approve for longer…"), group);
    // A wider scope holds only while the words that describe it are in view.
    details.addEventListener("toggle", () => {
      const first = details.querySelector("input");
      if (details.open || !first) return;
      first.checked = true;
      this.#pick(once);
    });
    return details;
  }

  /** @param {Offer} offer */
  #pick(offer) {
    this.#offer = offer;
    this.#buttons.get(APPROVE)?.replaceChildren(offer.label);
    hold(this.#choices);
  }
}

/** @param {string} promptId */
export function dropDraft(promptId) {
  sessionStorage.removeItem(draftKey(promptId));
}

/**
 * @param {Choice} choice
 * @param {string} number An option's number. Approve and decline have their first letters as keys instead.
 */
function choiceButton({ id, label, kind }, number) {
  return h(
    "button",
    { type: "button", class: kind, "data-key": number || id.charAt(0) },
    number && h("kbd", { "aria-hidden": "true" }, number),
    h("bdi", {}, label),
  );
}

/**
 * What is typed here outlasts a reload.
 * @param {string} promptId
 */
function commentField(promptId) {
  const field = h("input", {
    class: "comment",
    "aria-label": "Comment for the agent",
    placeholder: "Comment for the agent (optional)",
    maxlength: String(MOST_COMMENT_CHARACTERS),
    autocomplete: "off",
    dir: "auto",
  });
  field.value = sessionStorage.getItem(draftKey(promptId)) ?? "";
  field.addEventListener("input", () => {
    sessionStorage.setItem(draftKey(promptId), field.value);
  });
  return field;
}

/** @param {string} promptId */
function draftKey(promptId) {
  return `interlock-comment:${promptId}`;
}

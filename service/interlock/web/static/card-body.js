/** @import { Ack, Approval } from "./types.js" */
import { facts, h, sessionLink } from "./dom.js";

const MOST_FLAGS = 200;

/** @param {Approval} approval */
export function command(approval) {
  const pieces = approval.command.map(({ text, marked }) =>
    h(marked ? "mark" : "span", {}, ...unbroken(text)),
  );
  return h("pre", { class: "command code" }, ...pieces);
}

/** @param {Approval} approval */
export function approvalBody(approval) {
  const lines = approval.evidence.map((line) => h("li", {}, line));
  return [
    command(approval),
    h("ul", { class: "gates" }, ...approval.gates.map(gate)),
    lines.length > 0 && h("section", { class: "stake" }, h("h3", {}, "At stake"), h("ul", {}, ...lines)),
    facts([
      ["Agent’s reason", approval.why || h("span", { class: "quiet" }, "None given")],
      ["Folder", approval.cwd && h("span", { class: "code" }, approval.cwd)],
      ["Session", sessionLink(approval.session)],
    ]),
  ];
}

/** @param {Ack} ack */
export function ackBody(ack) {
  return [h("p", { class: "question" }, ack.question), facts([["Session", sessionLink(ack.session)]])];
}

/** @param {Approval["gates"][number]} gate */
function gate(gate) {
  return h(
    "li",
    {},
    h(
      "p",
      { class: "rule" },
      h("span", { class: "gate code" }, gate.name),
      " ",
      h("strong", {}, gate.default),
    ),
    ...gate.reasons.map((reason) => h("p", { class: "reason" }, ...withCode(reason))),
    ...gate.alternatives.map((text) =>
      h("p", { class: "safer" }, h("b", {}, "Safer"), " ", h("code", {}, text)),
    ),
  );
}

/**
 * Sets the words in backticks as code, unless a quoted backtick could make that ambiguous.
 * @param {string} text
 */
function withCode(text) {
  const parts = text.split("`");
  return parts.length === 3 ? parts.map((part, place) => (place === 1 ? h("code", {}, part) : part)) : [text];
}

/**
 * Keeps each flag on one line. Broken after its dashes, `--hard` would read as two words.
 * @param {string} text
 */
function unbroken(text) {
  const parts = text.split(/(?<=^|\s)(-[\w-]{1,24})/);
  if (parts.length > 2 * MOST_FLAGS) return [text];
  return parts.map((part, place) => (place % 2 ? h("span", { class: "flag" }, part) : part));
}

/** @import { Evidence, GateNote, Prompt, Subject } from "./types.js" */
import { facts, h } from "./dom.js";
import { code, commandBlock, diffBlock, prose, remark, sessionLink } from "./text.js";

const MOST_ITEMS_UNFOLDED = 5;

/**
 * All that a card says of what is asked.
 * @param {Prompt} prompt
 */
export function cardBody({ subject, reason, origin }) {
  const isApproval = subject.kind === "approval";
  const noReason = isApproval && h("span", { class: "quiet" }, "None given");
  return h(
    "div",
    { class: "body" },
    subject.question && h("p", { class: "question" }, prose(subject.question)),
    subject.command.length > 0 && commandBlock(subject.command),
    subject.tool && toolCall(subject),
    subject.gates.length > 0 && h("ul", { class: "gates" }, ...subject.gates.map(gate)),
    subject.evidence.length > 0 && evidencePanel("At stake", subject.evidence),
    facts([
      ["Agent’s reason", prose(reason) || noReason],
      ["Folder", code(subject.folder)],
      ["Session", sessionLink(origin)],
    ]),
  );
}

/**
 * @param {string} title
 * @param {Evidence[]} groups
 */
export function evidencePanel(title, groups) {
  return h("div", { class: "stake" }, h("h3", {}, title), ...groups.map(evidence));
}

/** @param {Subject} subject */
function toolCall(subject) {
  return h(
    "div",
    { class: "tool" },
    facts(
      [{ label: "Tool", text: subject.tool }, ...subject.arguments].map(({ label, text }) => [
        label,
        code(text) || h("span", { class: "quiet" }, "Empty"),
      ]),
    ),
    subject.diff.length > 0 && diffBlock(subject.diff),
  );
}

/** @param {GateNote} gate */
function gate(gate) {
  return h(
    "li",
    {},
    h("p", {}, h("span", { class: "gate code" }, gate.name), " ", h("strong", {}, gate.default)),
    ...gate.reasons.map((reason) => h("p", { class: "quiet" }, remark(reason))),
    ...gate.scriptLines.map(({ label, text }) =>
      h("p", { class: "script" }, h("span", { class: "quiet" }, remark(label)), code(text)),
    ),
    ...gate.alternatives.map((text) => h("p", { class: "safer" }, h("b", {}, "Safer"), " ", code(text))),
    ...gate.layers.map((layer) => h("p", { class: "quiet" }, "Tier set by ", code(layer))),
  );
}

/** @param {Evidence} group */
function evidence({ heading, items, isFailure }) {
  const list = (/** @type {string[]} */ texts) =>
    h("ul", {}, ...texts.map((text) => h("li", {}, code(text))));
  const rest = items.slice(MOST_ITEMS_UNFOLDED);
  return h(
    "div",
    {},
    heading && h("p", { class: isFailure ? "failure" : "" }, remark(heading)),
    items.length > 0 && list(items.slice(0, MOST_ITEMS_UNFOLDED)),
    rest.length > 0 && h("details", {}, h("summary", {}, `and ${String(rest.length)} more`), list(rest)),
  );
}

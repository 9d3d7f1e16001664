// Drawing an agent's text. Code runs left to right, as a shell reads it, but for words that are written the
// other way. Each of those is set apart, so that it can never change the order of what is around it.

/** @import { Child, Detail, Origin, Piece } from "./types.js" */
import { h, route } from "./dom.js";

const RTL_LETTER = String.raw`[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]`;
const RTL_WORD = String.raw`${RTL_LETTER}(?:${RTL_LETTER}|[\p{M}\p{Join_Control}\u0640،؛؟])*`;
const HAS_RTL = new RegExp(RTL_LETTER, "u");
const WORD = new RegExp(`(${RTL_WORD})`, "u");
const PHRASE = new RegExp(String.raw`(${RTL_WORD}(?:[ ,.:!?\d-]{1,12}${RTL_WORD})*)`, "u");
/** Where a space divides a sentence and not arguments: in quotes, in a comment, or on a line with no code. */
const SENTENCE = /("[^"]*"|'[^']*'|(?<=^|\s)#.*|^[^A-Za-z\n]+$)/m;

const FLAG = /(?<=^|\s)(-[\w-]{1,24})/;
const MOST_FLAGS = 200;

/**
 * A command, or a line of one.
 * @param {Piece[]} pieces
 */
export function command(pieces) {
  return pieces.map(({ text, style }) =>
    h(style === "marked" ? "mark" : "span", { class: style }, ...commandNodes(text)),
  );
}

/** @param {Piece[]} pieces */
export function commandBlock(pieces) {
  return h("pre", { class: "command code" }, ...command(pieces));
}

/** @param {Piece[]} lines */
export function diffBlock(lines) {
  const drawn = lines.map(({ text, style }) => h("span", { class: style }, ...valueNodes(text)));
  return h("pre", { class: "diff code" }, ...drawn);
}

/**
 * The one line that stands for a command or a sentence.
 * @param {Piece[]} pieces
 * @param {boolean} isCommand
 * @param {string} kind
 */
export function headline(pieces, isCommand, kind) {
  if (isCommand) return h("span", { class: `${kind} code` }, ...command(pieces));
  return h(
    "span",
    { class: `${kind} prose` },
    ...pieces.map(({ text, style }) => h("span", { class: style }, text)),
  );
}

/**
 * One value, such as a path, a name or a tool's argument.
 * @param {string} text
 */
export function code(text) {
  return text && h("code", {}, ...valueNodes(text));
}

/**
 * Sentences, each line in the direction of its language.
 * @param {string} text
 */
export function prose(text) {
  return text && h("span", { class: "prose" }, text);
}

/**
 * One of Interlock's own sentences. Words in backticks are set as code, unless that would be ambiguous.
 * @param {string} text
 */
export function remark(text) {
  const parts = text.split("`");
  if (parts.length !== 3) return h("span", { class: "remark" }, ...valueNodes(text));
  return h("span", {}, ...wrapMatches(parts, code));
}

/**
 * @param {Detail[]} details
 * @returns {[string, Child][]}
 */
export function detailRows(details) {
  return details.map(({ label, text }) => [label, prose(text)]);
}

/**
 * Who asks, and where: the agent, the project, the branch and the credential.
 * @param {Origin} origin
 */
export function originLine(origin) {
  const parts = [
    origin.agent ? h("b", { title: "Agent" }, origin.agent) : "An agent",
    origin.projectName && h("span", { title: origin.project }, "in ", h("b", {}, origin.projectName)),
    origin.branch && h("span", { title: "Branch" }, "on ", code(origin.branch)),
    origin.requester && h("span", { title: "Requester" }, "for ", h("bdi", {}, origin.requester)),
  ];
  return h("span", { class: "origin" }, ...parts.flatMap((part) => (part ? [part, " "] : [])));
}

/** @param {Origin} origin */
export function sessionLink(origin) {
  if (!origin.sessionId) return null;
  return h("a", { href: route("session", { id: origin.sessionId }) }, code(origin.session));
}

/** @param {string} text */
function commandNodes(text) {
  if (!HAS_RTL.test(text)) return unbrokenFlags(text);
  return text.split(SENTENCE).flatMap((part, place) => rightToLeft(part, place % 2 === 1 ? PHRASE : WORD));
}

/** @param {string} text */
function valueNodes(text) {
  return HAS_RTL.test(text) ? rightToLeft(text, PHRASE) : unbrokenFlags(text);
}

/**
 * @param {string} text
 * @param {RegExp} unit What reads from right to left as a whole: a word, or a phrase.
 */
function rightToLeft(text, unit) {
  return wrapMatches(text.split(unit), (words) => h("bdi", { dir: "rtl" }, words));
}

/**
 * Keeps each flag on one line. Broken after its dashes, `--hard` would read as two words.
 * @param {string} text
 */
function unbrokenFlags(text) {
  const parts = text.split(FLAG);
  if (parts.length > 2 * MOST_FLAGS) return [text];
  return wrapMatches(parts, (flag) => h("span", { class: "flag" }, flag));
}

/**
 * @param {string[]} parts What `split` gives for a pattern with one group: every second part is a match.
 * @param {(match: string) => Child} wrap
 * @returns {Child[]}
 */
function wrapMatches(parts, wrap) {
  return parts.map((part, place) => (place % 2 === 1 ? wrap(part) : part));
}

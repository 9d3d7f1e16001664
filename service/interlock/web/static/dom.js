/** @import { Child } from "./types.js" */

/**
 * Makes an element. A string only ever becomes text: nothing in the inbox parses HTML.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {Child[]} children
 */
export function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * Changes an element's text only if it differs, so that a screen reader does not repeat it.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * @param {string} label
 * @param {string} kind
 * @param {(event: MouseEvent) => unknown} act
 */
export function button(label, kind, act) {
  const element = h("button", { type: "button", class: kind }, label);
  element.addEventListener("click", act);
  return element;
}

/**
 * A list of labelled values, leaving out the empty ones.
 * @param {[string, Child][]} rows
 */
export function facts(rows, kind = "facts") {
  const filled = rows.filter(([, value]) => value);
  const pairs = filled.map(([label, value]) => h("div", {}, h("dt", {}, label), h("dd", {}, value)));
  return h("dl", { class: kind }, ...pairs);
}

/**
 * @param {string} title
 * @param {Child[]} explanation
 */
export function emptyState(title, ...explanation) {
  return h("div", { class: "empty" }, h("h2", {}, title), h("p", {}, ...explanation));
}

/**
 * @param {string} title
 * @param {Child} beside
 */
export function heading(title, beside = null) {
  return h("div", { class: "heading" }, h("h1", {}, title), beside);
}

/**
 * @param {string} page
 * @param {Record<string, string>} query
 */
export function route(page, query) {
  return `#/${page}?${new URLSearchParams(query).toString()}`;
}

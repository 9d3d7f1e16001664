import { h, route } from "./dom.js";

/** A form whose fields are the query of a page's address. */
export class FilterForm {
  #query;

  /** @param {Record<string, string>} query */
  constructor(query) {
    this.#query = query;
  }

  /**
   * @param {string} label
   * @param {string} name
   * @param {Record<string, string>} attributes
   */
  input(label, name, attributes = { placeholder: "Any" }) {
    const field = h("input", { name, value: this.#query[name] ?? "", autocomplete: "off", ...attributes });
    return h("label", { "data-field": name }, label, field);
  }

  /**
   * @param {string} label
   * @param {string} name
   * @param {Record<string, string>} labels By value.
   */
  select(label, name, labels) {
    const options = Object.entries({ "": "Any", ...labels }).map(([value, text]) =>
      h("option", { value }, text),
    );
    const field = h("select", { name }, ...options);
    field.value = this.#query[name] ?? "";
    return h("label", { "data-field": name }, label, field);
  }

  /**
   * @param {string} page
   * @param {HTMLElement[]} main The fields that are always in view.
   * @param {HTMLElement[]} rest The fields that are folded away until one of them is in use.
   */
  draw(page, main, rest = []) {
    const more = h("details", {}, h("summary", {}, "More filters"), h("div", { class: "fields" }, ...rest));
    more.open = rest.some((field) => this.#query[field.dataset["field"] ?? ""]);
    const submit = h("button", { class: "secondary", name: "filter" }, "Filter");
    const fields = h("div", { class: "fields main" }, ...main, submit);
    const form = h("form", { class: "filters", role: "search" }, fields, rest.length > 0 && more);
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      /** @type {Record<string, string>} */
      const query = {};
      new FormData(form).forEach((value, name) => {
        if (typeof value === "string" && value.trim()) query[name] = value.trim();
      });
      location.hash = route(page, query);
    });
    return form;
  }
}

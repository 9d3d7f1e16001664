/** @import { Decision } from "./types.js" */
import { get } from "./api.js";
import { chart } from "./chart.js";
import { emptyState, facts, h, heading, route, sessionLink } from "./dom.js";
import { moment } from "./format.js";
import { pagedList } from "./paging.js";

const KINDS = {
  approval: "Approved",
  decline: "Declined",
  denial: "Denied",
  departure: "Departure",
  timeout: "Timed out",
  revocation: "Revoked",
  closure: "Closed",
};

/** @param {Record<string, string>} filter */
export async function historyPage(filter) {
  const [{ stops, gates }, list] = await Promise.all([
    get("stops", filter),
    pagedList(async (page) => {
      const { entries, next } = await get("history", { ...filter, page });
      return { rows: entries.map(row), next };
    }),
  ]);
  const isFiltered = Object.keys(filter).length > 0;
  const nothing = isFiltered
    ? emptyState("No decisions match", "Try a wider range of dates, or fewer filters.")
    : emptyState("No decisions yet", "Each approval, decline and departure will be kept here.");
  return [
    heading("History", isFiltered && h("a", { href: "#/history" }, "Clear filters")),
    form(filter, gates),
    stops.length > 0 && chart(stops, filter, (gate) => route("history", { ...filter, gate })),
    list ?? nothing,
  ];
}

/**
 * @param {Record<string, string>} filter
 * @param {string[]} gates
 */
function form(filter, gates) {
  const input = (/** @type {string} */ name, /** @type {Record<string, string>} */ attributes) =>
    h("input", { name, value: filter[name] ?? "", autocomplete: "off", ...attributes });
  const tiers = ["hard", "soft", "deny"].map((tier) => h("option", {}, tier));
  const tier = h("select", { name: "tier" }, h("option", { value: "" }, "Any"), ...tiers);
  tier.value = filter["tier"] ?? "";
  const fields = {
    Session: input("session", { placeholder: "Any" }),
    Gate: input("gate", { placeholder: "Any", list: "gates" }),
    Tier: tier,
    "From (UTC)": input("from", { type: "date", max: "9999-12-31" }),
    To: input("to", { type: "date", max: "9999-12-31" }),
  };
  const element = h(
    "form",
    { class: "filters", role: "search" },
    ...Object.entries(fields).map(([label, field]) => h("label", {}, label, field)),
    h("button", { class: "secondary" }, "Filter"),
    h("datalist", { id: "gates" }, ...gates.map((value) => h("option", { value }))),
  );
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    const filled = Object.values(fields).filter((field) => field.value.trim());
    location.hash = route(
      "history",
      Object.fromEntries(filled.map((field) => [field.name, field.value.trim()])),
    );
  });
  return element;
}

/** @param {Decision} entry */
function row(entry) {
  return h(
    "details",
    { class: "entry" },
    h(
      "summary",
      {},
      h("span", { class: `tag ${entry.kind}` }, KINDS[entry.kind]),
      h(
        "span",
        { class: entry.kind === "departure" || entry.kind === "closure" ? "what" : "what code" },
        entry.chosen,
      ),
      h("time", {}, moment(entry.recordedAt)),
      h("span", { class: "where" }, `${entry.gate} · ${entry.session.label}`),
    ),
    facts([
      ["Default", `${entry.default} (${entry.tier})`],
      ["Why", entry.why],
      ["Cost if wrong", entry.costIfWrong],
      ["Scope", entry.scope],
      ["Revisit when", entry.revisitWhen],
      ["Decided by", entry.actor || "the policy"],
      ["Comment", entry.comment],
      ["Session", sessionLink(entry.session)],
    ]),
  );
}

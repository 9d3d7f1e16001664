/** @import { Decision, Page } from "./types.js" */
import { ApiError, get } from "./api.js";
import { chart } from "./chart.js";
import { emptyState, facts, h, heading, route } from "./dom.js";
import { FilterForm } from "./filters.js";
import { moment, sentence, TIME_ZONE } from "./format.js";
import { keepingPlace, PagedList } from "./paging.js";
import { code, commandBlock, detailRows, headline, originLine, prose, sessionLink } from "./text.js";

const BAD_REQUEST = 400;
const TIERS = { hard: "hard", soft: "soft", deny: "deny" };
const DATE = { type: "date", max: "9999-12-31" };

/**
 * @param {Record<string, string>} filter
 * @returns {Promise<Page>}
 */
export async function historyPage(filter) {
  const isFiltered = Object.keys(filter).length > 0;
  const top = [
    heading("History", isFiltered && h("a", { href: "#/history" }, "Clear filters")),
    ...(await form(filter)),
  ];
  const nothing = isFiltered
    ? emptyState("No decisions match", "Try a wider range of dates, or fewer filters.")
    : emptyState("No decisions yet", "Each approval, decline, answer and departure will be kept here.");
  const list = new PagedList((page) => get("history", { ...serverQuery(filter), page }), row, nothing);
  const figure = h("div", {});
  let drawn = "";

  async function reload() {
    const [{ counts }] = await Promise.all([get("counts", serverQuery(filter)), list.reload()]);
    if (counts.length === 0 || JSON.stringify(counts) === drawn) return;
    drawn = JSON.stringify(counts);
    keepingPlace(() => {
      figure.replaceChildren(chart(counts, filter, (gate) => route("history", { ...filter, gate })));
    });
  }

  try {
    await reload();
  } catch (error) {
    if (!(error instanceof ApiError && error.status === BAD_REQUEST)) throw error;
    return { content: [...top, emptyState("A filter is not valid", sentence(error))] };
  }
  return { content: [...top, figure, list.element], reload };
}

/**
 * The filter with its days as times. They are the browser's days, and the last one is included.
 * @param {Record<string, string>} filter
 */
function serverQuery({ from, to, ...rest }) {
  return {
    ...rest,
    since: from ? midnight("from", from, 0) : "",
    until: to ? midnight("to", to, 1) : "",
    zone: TIME_ZONE,
  };
}

/**
 * @param {string} name
 * @param {string} day
 * @param {number} daysLater
 */
function midnight(name, day, daysLater) {
  const date = new Date(`${day}T00:00`);
  // A browser would read 30 February as a day in March.
  if (!/^\d{4}-\d\d-\d\d$/.test(day) || date.getDate() !== Number(day.slice(-2))) {
    throw new ApiError(`the filter \`${name}\` is not a date; clear it`, BAD_REQUEST);
  }
  date.setDate(date.getDate() + daysLater);
  date.setHours(0);
  return String(date.getTime() / 1000);
}

/** @param {Record<string, string>} filter */
async function form(filter) {
  const { gates, kinds } = await get("filters", {});
  const fields = new FilterForm(filter);
  const main = [
    fields.input("Search", "search", { type: "search", placeholder: "Command, reason, name or id" }),
    fields.input("Project", "project"),
    fields.select("Kind", "kind", kinds),
  ];
  const rest = [
    fields.input("Session", "session"),
    fields.input("Gate", "gate", { placeholder: "Any", list: "gates" }),
    fields.select("Tier", "tier", TIERS),
    fields.input("From", "from", DATE),
    fields.input("To", "to", DATE),
  ];
  const suggestions = h("datalist", { id: "gates" }, ...gates.map((value) => h("option", { value })));
  return [fields.draw("history", main, rest), suggestions];
}

/** @param {Decision} decision */
function row(decision) {
  const { origin } = decision;
  const notes = [decision.gates.join(", "), decision.fate].filter(Boolean).join(" · ");
  const isFromAgent = origin.sessionId !== "";
  const whole = decision.isCode
    ? commandBlock(decision.call)
    : prose(decision.call.map(({ text }) => text).join(""));
  return h(
    "details",
    { class: "entry" },
    h(
      "summary",
      {},
      h("span", { class: `tag ${decision.kind}` }, decision.label),
      headline(decision.headline, decision.isCode, "what"),
      moment(decision.recordedAt),
      h("span", { class: "where" }, isFromAgent && originLine(origin), isFromAgent && notes && "· ", notes),
    ),
    h(
      "div",
      { class: "body" },
      whole,
      facts([
        ...detailRows(decision.details),
        ["Project", code(origin.project)],
        ["Session", sessionLink(origin)],
      ]),
    ),
  );
}

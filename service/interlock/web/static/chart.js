/** @import { Stop } from "./types.js" */
import { h } from "./dom.js";
import { counted } from "./format.js";

const DAY_MS = 86_400_000;
const FEWEST_DAYS = 30;
const MOST_BARS = 60;
const MOST_ROWS = 6;
const DAY = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeZone: "UTC" });

/**
 * Stops over time: a row of bars for each gate, busiest first, all to one scale.
 * @param {Stop[]} stops Oldest first, and at least one.
 * @param {{ from?: string, to?: string }} range
 * @param {(gate: string) => string} linkTo
 */
export function chart(stops, range, linkTo) {
  const dayOf = (/** @type {string | undefined} */ day) =>
    Math.floor((day ? Date.parse(day) : Date.now()) / DAY_MS);
  const last = Math.max(dayOf(range.to), dayOf(stops.at(-1)?.day));
  const first = range.from ? dayOf(range.from) : Math.min(dayOf(stops[0]?.day), last - FEWEST_DAYS + 1);
  const width = Math.ceil((last - first + 1) / MOST_BARS);
  const length = Math.floor((last - first) / width) + 1;

  /** @type {Map<string, number[]>} */
  const series = new Map();
  for (const { day, gate, count } of stops) {
    const counts = series.get(gate) ?? Array.from({ length }, () => 0);
    const place = Math.floor((dayOf(day) - first) / width);
    counts[place] = (counts[place] ?? 0) + count;
    series.set(gate, counts);
  }
  const peak = Math.max(...[...series.values()].map((counts) => Math.max(...counts)));

  const bar = (/** @type {number} */ count, /** @type {number} */ place) => {
    const title = `${DAY.format((first + place * width) * DAY_MS)}: ${counted(count, "stop")}`;
    const element = h("i", { title, class: count > 0 ? "some" : "" });
    element.style.height = `${String((100 * count) / peak)}%`;
    return element;
  };
  const rows = [...series]
    .map(([gate, counts]) => ({ gate, counts, total: counts.reduce((sum, count) => sum + count) }))
    .sort((a, b) => b.total - a.total)
    .map(({ gate, counts, total }) =>
      h(
        "div",
        { class: "series" },
        h("a", { href: linkTo(gate), class: "code" }, gate),
        h("div", { class: "bars", role: "img", "aria-label": counted(total, "stop") }, ...counts.map(bar)),
        h("b", {}, total.toLocaleString("en")),
      ),
    );
  const rest = rows.splice(MOST_ROWS);
  const ends = [first, last].map((day) => h("span", {}, DAY.format(day * DAY_MS)));
  return h(
    "figure",
    { class: "panel chart" },
    h("figcaption", {}, h("h2", {}, "Stops per gate"), width > 1 ? `${String(width)} days a bar` : "By day"),
    ...rows,
    rest.length > 0 && h("details", {}, h("summary", {}, counted(rest.length, "more gate")), ...rest),
    h("div", { class: "series" }, h("div", { class: "axis" }, ...ends)),
  );
}

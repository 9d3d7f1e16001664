/** @import { DayCount } from "./types.js" */
import { h } from "./dom.js";
import { counted, TIME_ZONE } from "./format.js";

const DAY_MS = 86_400_000;
const FEWEST_DAYS = 30;
const MOST_BARS = 60;
const MOST_ROWS = 6;
/** A day here is a date with no zone, numbered from 1970, so it is formatted as it stands. */
const DAY = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeZone: "UTC" });

/** @typedef {{ gate: string, bars: number[], total: number }} Series */
/** @typedef {{ first: number, last: number, daysInBar: number }} Range */

/**
 * Decisions over time: a row for each gate, busiest first, all to one scale.
 * A decision counts once, under its first gate, so the rows add up to the decisions in the list.
 * @param {DayCount[]} counts Oldest first, and at least one.
 * @param {{ from?: string, to?: string }} filter
 * @param {(gate: string) => string} linkTo
 */
export function chart(counts, filter, linkTo) {
  const range = rangeOf(counts, filter);
  const all = seriesOf(counts, range);
  const peak = Math.max(...all.flatMap(({ bars }) => bars));
  const isOneDay = range.first === range.last;
  const rows = all.map(({ gate, bars, total }) =>
    h(
      "div",
      { class: "series" },
      gate ? h("a", { href: linkTo(gate), class: "code" }, gate) : h("span", { class: "quiet" }, "No gate"),
      h(
        "div",
        { class: isOneDay ? "bars level" : "bars", role: "img", "aria-label": counted(total, "decision") },
        ...bars.map((count, place) => bar(count, peak, range.first + place * range.daysInBar, isOneDay)),
      ),
      h("b", {}, total.toLocaleString("en")),
    ),
  );
  const rest = rows.splice(MOST_ROWS);
  const ends = [...new Set([range.first, range.last])].map((day) => h("span", {}, DAY.format(day * DAY_MS)));
  const total = all.reduce((sum, series) => sum + series.total, 0);
  const unit = range.daysInBar > 1 ? `${String(range.daysInBar)} days a bar` : "By day";
  return h(
    "figure",
    { class: "panel chart" },
    h("figcaption", {}, h("h2", {}, counted(total, "decision")), `${unit}, ${TIME_ZONE} time`),
    ...rows,
    rest.length > 0 && h("details", {}, h("summary", {}, counted(rest.length, "more gate")), ...rest),
    h("div", { class: "series" }, h("div", { class: "axis" }, ...ends)),
  );
}

/**
 * @param {DayCount[]} counts
 * @param {{ from?: string, to?: string }} filter
 * @returns {Range}
 */
function rangeOf(counts, { from, to }) {
  const now = new Date();
  const today = Date.UTC(now.getFullYear(), now.getMonth(), now.getDate()) / DAY_MS;
  const days = counts.map(({ day }) => dayNumber(day));
  const last = to ? dayNumber(to) : Math.max(today, days.at(-1) ?? today);
  const first = from ? dayNumber(from) : Math.min(days[0] ?? last, last - FEWEST_DAYS + 1);
  return { first, last, daysInBar: Math.ceil((last - first + 1) / MOST_BARS) };
}

/**
 * @param {DayCount[]} counts
 * @param {Range} range
 */
function seriesOf(counts, { first, last, daysInBar }) {
  const length = Math.floor((last - first) / daysInBar) + 1;
  /** @type {Map<string, Series>} */
  const byGate = new Map();
  for (const { day, gate, count } of counts) {
    const series = byGate.get(gate) ?? { gate, bars: Array.from({ length }, () => 0), total: 0 };
    // A server that does not know the browser's zone counts by UTC, which can put a day outside the range.
    const inRange = Math.min(Math.max(dayNumber(day), first), last);
    const place = Math.floor((inRange - first) / daysInBar);
    series.bars[place] = (series.bars[place] ?? 0) + count;
    series.total += count;
    byGate.set(gate, series);
  }
  return [...byGate.values()].sort((a, b) => b.total - a.total);
}

/**
 * @param {number} count
 * @param {number} peak
 * @param {number} day
 * @param {boolean} isLevel Whether the bar lies on its side, as it does when it is its row's only one.
 */
function bar(count, peak, day, isLevel) {
  const title = `${DAY.format(day * DAY_MS)}: ${counted(count, "decision")}`;
  const element = h("i", { title, class: count > 0 ? "some" : "" });
  element.style[isLevel ? "width" : "height"] = `${String((100 * count) / peak)}%`;
  return element;
}

/** @param {string} day */
function dayNumber(day) {
  return Date.parse(day) / DAY_MS;
}

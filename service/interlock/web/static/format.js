import { h } from "./dom.js";

const MOMENT = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeStyle: "short", hourCycle: "h23" });

export const TIME_ZONE = MOMENT.resolvedOptions().timeZone;

/**
 * A time in the browser's zone, with UTC as its tooltip.
 * @param {number} seconds
 */
export function moment(seconds) {
  const date = new Date(seconds * 1000);
  return h("time", { datetime: date.toISOString(), title: date.toUTCString() }, MOMENT.format(date));
}

/**
 * @param {number} seconds
 * @param {boolean} showsSeconds Hundreds of folded cards that changed every second would keep a phone busy.
 */
export function countdown(seconds, showsSeconds) {
  const whole = Math.max(0, Math.ceil(seconds));
  const minutes = Math.floor(whole / 60);
  if (minutes >= 48 * 60) return `${counted(Math.floor(minutes / (24 * 60)), "day")} left`;
  if (minutes >= 120) return `${counted(Math.floor(minutes / 60), "hour")} left`;
  if (!showsSeconds) return `${String(minutes)} min left`;
  return `${String(minutes)}:${String(whole % 60).padStart(2, "0")} left`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * The server's messages are lowercase clauses.
 * @param {unknown} error
 */
export function sentence(error) {
  const text = error instanceof Error ? error.message : String(error);
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
}

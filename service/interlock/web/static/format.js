const MOMENT = new Intl.DateTimeFormat("en", {
  dateStyle: "medium",
  timeStyle: "short",
  hourCycle: "h23",
  timeZone: "UTC",
});

/** @param {number} seconds */
export function moment(seconds) {
  return `${MOMENT.format(seconds * 1000)} UTC`;
}

/** @param {number} seconds */
export function countdown(seconds) {
  const whole = Math.max(0, Math.ceil(seconds));
  const minutes = Math.floor(whole / 60);
  if (minutes >= 48 * 60) return `${counted(Math.floor(minutes / (24 * 60)), "day")} left`;
  if (minutes >= 120) return `${counted(Math.floor(minutes / 60), "hour")} left`;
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

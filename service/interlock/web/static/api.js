/** @import { Reads, Writes } from "./types.js" */

// Storage belongs to one origin, port included. A cookie would also reach the agent's servers on localhost.
const KEY = `interlock-key:${location.pathname}`;
const TIMEOUT_MS = 20_000;

export class ApiError extends Error {
  /**
   * @param {string} message
   * @param {number} status
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export function key() {
  return localStorage.getItem(KEY);
}

/**
 * A browser has one key. The key that a new one replaces is signed out, even if another tab has just made it.
 * @param {Record<string, string>} proof A link's code, a token, or what a sign-on provider sent back.
 */
export async function signIn(proof) {
  const fresh = (await post("sign-in", proof)).key;
  const replaced = key();
  localStorage.setItem(KEY, fresh);
  if (replaced) await send("sign-out", { method: "POST", body: "{}" }, replaced).catch(() => null);
}

/**
 * Drops a key that no longer works, and with it all that the page shows.
 * @param {string | null} spent Another tab may have replaced it.
 */
export function forget(spent) {
  if (key() === spent) localStorage.removeItem(KEY);
  location.reload();
}

/** Tabs sign in and out together. */
export function followOtherTabs() {
  addEventListener("storage", (event) => {
    if (event.key === KEY) location.reload();
  });
}

/**
 * @template {keyof Reads} Path
 * @param {Path} path
 * @param {Record<string, string>} query
 */
export function get(path, query) {
  return /** @type {Promise<Reads[Path]>} */ (call(`${path}?${new URLSearchParams(query).toString()}`, {}));
}

/**
 * @template {keyof Writes} Path
 * @param {Path} path
 * @param {Record<string, string | null>} body
 */
export function post(path, body) {
  return /** @type {Promise<Writes[Path]>} */ (call(path, { method: "POST", body: JSON.stringify(body) }));
}

/**
 * @param {string} path
 * @param {RequestInit} request
 */
async function call(path, request) {
  const used = key();
  let response;
  /** @type {unknown} */
  let body;
  try {
    response = await send(path, request, used);
    body = await response.json();
  } catch {
    throw new ApiError("the server did not answer; try again when it is back", 0);
  }
  if (response.ok) return body;
  if (response.status === 401 && path !== "sign-in") forget(used);
  throw new ApiError(/** @type {{ error: string }} */ (body).error, response.status);
}

/**
 * @param {string} path
 * @param {RequestInit} request
 * @param {string | null} bearer
 */
function send(path, request, bearer) {
  const headers = { Authorization: `Bearer ${bearer ?? ""}`, "Content-Type": "application/json" };
  return fetch(`api/${path}`, { ...request, headers, signal: AbortSignal.timeout(TIMEOUT_MS) });
}

/** @import { FeedMessage, Prompt } from "./types.js" */
import { forget, get, key } from "./api.js";

const SIGNED_OUT = 4401;
const SILENCE_MS = 45_000;
const LONGEST_PAUSE_MS = 3_000;

/** The pending prompts, kept current through any number of reconnections. */
export class Feed {
  /** @type {Map<string, Prompt>} */
  pending = new Map();
  /** @type {"connecting" | "live" | "disconnected"} */
  status = "connecting";
  reviewer = "";
  /** @type {((changed?: Prompt) => void)[]} Each is called when a prompt or the status changes. */
  listeners = [];
  #skew = 0;
  #pause = 250;

  /** By the server's clock. */
  get now() {
    return Date.now() / 1000 + this.#skew;
  }

  connect() {
    const url = new URL("api/feed", location.href);
    const socket = new WebSocket(url.href.replace(/^http/, "ws"));
    const used = key();
    const unconfirmed = new Map(this.pending);
    const lost = () => {
      clearTimeout(silence);
      socket.onclose = socket.onmessage = null;
      socket.close();
      this.#become("disconnected");
      setTimeout(this.connect.bind(this), this.#pause);
      this.#pause = Math.min(2 * this.#pause, LONGEST_PAUSE_MS);
    };
    let silence = setTimeout(lost, SILENCE_MS);
    socket.onopen = () => {
      socket.send(used ?? "");
    };
    socket.onclose = (event) => {
      if (event.code === SIGNED_OUT) forget(used);
      else lost();
    };
    socket.onmessage = (/** @type {MessageEvent<string>} */ event) => {
      clearTimeout(silence);
      silence = setTimeout(lost, SILENCE_MS);
      /** @type {unknown} */
      const message = JSON.parse(event.data);
      this.#receive(/** @type {FeedMessage} */ (message), unconfirmed);
    };
  }

  /** @param {Prompt} prompt */
  note(prompt) {
    if (prompt.state === "pending") {
      if (JSON.stringify(this.pending.get(prompt.id)) === JSON.stringify(prompt)) return;
      this.pending.set(prompt.id, prompt);
    } else if (!this.pending.delete(prompt.id)) return;
    for (const listener of this.listeners) listener(prompt);
  }

  /**
   * Learns how a prompt ended when the feed did not say.
   * @param {Prompt} prompt
   */
  async lookUp(prompt) {
    const found = await get("prompt", { id: prompt.id }).catch(() => prompt);
    /** @type {Prompt} */
    const ended = found.state === "pending" ? { ...found, state: "ended" } : found;
    this.note(ended);
    return ended;
  }

  /**
   * @param {FeedMessage} message
   * @param {Map<string, Prompt>} unconfirmed Those that were pending before this connection.
   */
  #receive({ prompt, beat }, unconfirmed) {
    if (prompt) {
      unconfirmed.delete(prompt.id);
      this.note(prompt);
    } else if (beat) {
      for (const gone of unconfirmed.values()) void this.lookUp(gone);
      unconfirmed.clear();
      this.#skew = beat.now - Date.now() / 1000;
      this.#pause = 250;
      this.reviewer = beat.reviewer;
      this.#become("live");
    }
  }

  /** @param {Feed["status"]} status */
  #become(status) {
    if (status === this.status) return;
    this.status = status;
    for (const listener of this.listeners) listener();
  }
}

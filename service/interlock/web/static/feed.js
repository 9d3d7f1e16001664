/** @import { Beat, FeedMessage, Prompt } from "./types.js" */
import { forget, get, key } from "./api.js";

const SIGNED_OUT = 4401;
/** The server beats every two seconds. After this much silence it is frozen or out of reach. */
const SILENCE_MS = 6_000;
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 3_000;
const MOST_ENDED_KEPT = 2_000;

/** The pending prompts, kept current through any number of reconnections. */
export class Feed {
  /** @type {Map<string, Prompt>} Oldest first. */
  pending = new Map();
  /** @type {"connecting" | "live" | "disconnected"} */
  status = "connecting";
  /** It rises whenever a prompt changes. */
  changes = 0;
  viewer = "";
  mayAnswer = false;
  watchNotice = "";
  /** @type {((changed?: Prompt) => void)[]} Each is called when a prompt or the status changes, and at a beat. */
  listeners = [];
  /** @type {Map<string, Prompt>} */
  #ended = new Map();
  /** @type {Set<string> | null} The prompts that a new connection has sent before its first beat. */
  #backlog = null;
  #skew = 0;
  #pause = FIRST_PAUSE_MS;

  /** By the server's clock. */
  get now() {
    return Date.now() / 1000 + this.#skew;
  }

  /** @param {string} id */
  find(id) {
    return this.pending.get(id) ?? this.#ended.get(id);
  }

  connect() {
    const url = new URL("api/feed", location.href);
    const socket = new WebSocket(url.href.replace(/^http/, "ws"));
    const used = key();
    this.#backlog = new Set();
    const lost = () => {
      clearTimeout(silence);
      socket.onclose = socket.onmessage = null;
      socket.close();
      this.status = "disconnected";
      this.#tell();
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
      const { prompt, beat } = /** @type {FeedMessage} */ (message);
      if (prompt) {
        this.#backlog?.add(prompt.id);
        this.note(prompt);
      }
      if (beat) this.#onBeat(beat);
    };
  }

  /** @param {Prompt} prompt */
  note(prompt) {
    const known = this.find(prompt.id);
    // An ending is final, unless the page only assumed it.
    if (known && !["pending", "ended"].includes(known.state)) return;
    if (JSON.stringify(known) === JSON.stringify(prompt)) return;
    if (prompt.state === "pending") {
      this.pending.set(prompt.id, prompt);
    } else {
      this.pending.delete(prompt.id);
      this.#ended.set(prompt.id, prompt);
      const [oldest] = this.#ended.keys();
      if (oldest && this.#ended.size > MOST_ENDED_KEPT) this.#ended.delete(oldest);
    }
    this.changes += 1;
    this.#tell(prompt);
  }

  /**
   * Asks what has become of a prompt, when the feed did not say.
   * @param {Prompt} prompt
   */
  async lookUp(prompt) {
    /** @type {Prompt} */
    const unknown = { ...prompt, state: "ended", outcome: "It is no longer pending." };
    this.note(await get("prompt", { id: prompt.id }).catch(() => unknown));
  }

  /** @param {Beat} beat */
  #onBeat(beat) {
    for (const prompt of this.pending.values()) {
      if (this.#backlog && !this.#backlog.has(prompt.id)) void this.lookUp(prompt);
    }
    this.#backlog = null;
    this.#skew = beat.now - Date.now() / 1000;
    this.#pause = FIRST_PAUSE_MS;
    this.viewer = beat.viewer;
    this.mayAnswer = beat.mayAnswer;
    this.watchNotice = beat.watchNotice;
    this.status = "live";
    this.#tell();
  }

  /** @param {Prompt} [changed] */
  #tell(changed) {
    for (const listener of this.listeners) listener(changed);
  }
}

import { setTimeout as sleep } from "node:timers/promises";
import * as grpc from "@grpc/grpc-js";
import { badInput, brokenStream, fromRpc, InterlockError } from "./errors.js";
import { PromptState } from "./generated/interlock/v1/prompts.js";
import { channelCredentials, channelOptions, metadata, type Settings } from "./settings.js";

/** How long to try a server that has never replied: just longer than the channel's own backoff. */
const FIRST_CONTACT_MS = 1_000;
const CONNECT_MS = 5_000;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 2_000;
const DEFAULT_WAIT_MS = 15 * 60_000;

const { CANCELLED, DEADLINE_EXCEEDED, INTERNAL, UNAVAILABLE, UNKNOWN } = grpc.status;
const PROXY_CUTS = [CANCELLED, DEADLINE_EXCEEDED, INTERNAL, UNKNOWN];

export interface CallOptions {
  /** Ends the call with the code `CANCELLED`. A prompt stays pending until `cancelPrompt`. */
  signal?: AbortSignal;
}

export interface WaitOptions extends CallOptions {
  /** Gets the prompt's id once a human has been asked. */
  onPending?: (promptId: string) => void;
}

export interface Progress {
  promptId: string;
  state: PromptState;
}

/** One connection, and the rule for trying a call again. */
export class Transport {
  readonly #settings: Settings;
  readonly #channel: grpc.Client;
  readonly #inProgress = new Set<AbortController>();
  #closed = false;
  #reached = false;

  constructor(settings: Settings) {
    this.#settings = settings;
    this.#channel = new grpc.Client(settings.address, channelCredentials(settings), channelOptions(settings));
  }

  close(): void {
    this.#closed = true;
    for (const stop of this.#inProgress) stop.abort();
    this.#channel.close();
  }

  unary<Req, Reply>(method: grpc.MethodDefinition<Req, Reply>, request: Req, options: CallOptions = {}) {
    return this.#retry(method, request, () => true, undefined, options.signal);
  }

  /** One attempt at a unary call, which gives undefined if it fails in any way. */
  once<Req, Reply>(method: grpc.MethodDefinition<Req, Reply>, request: Req, timeoutMs: number) {
    return new Promise<Reply | undefined>((resolve) => {
      const { path, requestSerialize, responseDeserialize } = method;
      const deadline = Date.now() + Math.min(timeoutMs, this.#settings.heartbeatTimeoutMs);
      const headers = metadata(this.#settings);
      const finish = (error: Error | null, reply?: Reply) => {
        this.#reached ||= !error;
        resolve(reply);
      };
      this.#channel.makeUnaryRequest(
        path,
        requestSerialize,
        responseDeserialize,
        request,
        headers,
        { deadline },
        finish,
      );
    }).catch(() => undefined);
  }

  wait<Req, Reply extends Progress>(
    method: grpc.MethodDefinition<Req, Reply>,
    request: Req,
    timeoutMs: number | undefined,
    { signal, onPending }: WaitOptions = {},
  ) {
    let announced = "";
    const isFinal = ({ state, promptId }: Progress) => {
      if (state !== PromptState.PENDING) return true;
      if (promptId !== announced) {
        announced = promptId;
        onPending?.(promptId);
      }
      return false;
    };
    return this.#retry(method, request, isFinal, timeoutMs, signal);
  }

  /**
   * Once attached, a wait is retried until `timeoutMs` has passed. With no timeout the deadline
   * is the policy's, so the usual one is counted from the latest message.
   */
  async #retry<Req, Reply>(
    method: grpc.MethodDefinition<Req, Reply>,
    request: Req,
    isFinal: (reply: Reply) => boolean,
    timeoutMs: number | undefined,
    signal: AbortSignal | undefined,
  ): Promise<Reply> {
    const stop = new AbortController();
    const abort = stop.abort.bind(stop);
    if (this.#closed || signal?.aborted) abort();
    signal?.addEventListener("abort", abort);
    this.#inProgress.add(stop);
    let started = performance.now();
    let lifetime = 0;
    let pause = FIRST_PAUSE_MS;
    try {
      while (!stop.signal.aborted) {
        try {
          for await (const reply of this.#replies(method, request, stop.signal)) {
            this.#reached = true;
            if (isFinal(reply)) return reply;
            if (!timeoutMs) started = performance.now();
            lifetime = timeoutMs || DEFAULT_WAIT_MS;
            pause = FIRST_PAUSE_MS;
          }
          throw brokenStream("the stream ended with no result");
        } catch (error) {
          const remaining = this.#timeLeft(error, started, lifetime, stop.signal);
          const ms = Math.min(remaining, pause * (0.5 + Math.random() / 2));
          await sleep(ms, undefined, { signal: stop.signal }).catch(() => undefined);
          pause = Math.min(pause * 2, LONGEST_PAUSE_MS);
        }
      }
      throw new InterlockError(CANCELLED, "", this.#closed ? "the client is closed" : "the call was aborted");
    } finally {
      signal?.removeEventListener("abort", abort);
      this.#inProgress.delete(stop);
    }
  }

  /** How much longer a call may be retried after `error`. Throws if it may not. */
  #timeLeft(error: unknown, started: number, lifetime: number, signal: AbortSignal): number {
    if (signal.aborted) return 0;
    if (!(error instanceof InterlockError)) throw error;
    this.#reached ||= error.reason !== "";
    if (error.code !== UNAVAILABLE && (error.reason || !PROXY_CUTS.includes(error.code))) throw error;
    const allowedMs = this.#reached ? lifetime + this.#settings.reconnectTimeoutMs : FIRST_CONTACT_MS;
    const remaining = started + allowedMs - performance.now();
    if (remaining > 0) return remaining;
    if (error.reason) throw error;
    throw brokenStream(
      `cannot reach Interlock at ${this.#settings.address}: start it with ` +
        `\`interlock serve --detach\`, or set INTERLOCK_ADDRESS (${error.message.trim()})`,
    );
  }

  /** One attempt. On the wire a unary call is a stream of one message, so this serves both kinds. */
  async *#replies<Req, Reply>(method: grpc.MethodDefinition<Req, Reply>, request: Req, signal: AbortSignal) {
    const { path, requestSerialize, responseDeserialize } = method;
    let encoded: Buffer;
    try {
      encoded = requestSerialize(request);
    } catch (error) {
      throw badInput(`cannot encode the request: ${(error as Error).message}`);
    }
    const headers = metadata(this.#settings);
    const stream = this.#channel.makeServerStreamRequest(
      path,
      () => encoded,
      responseDeserialize,
      request,
      headers,
    );
    const cancel = stream.cancel.bind(stream);
    const giveUp = () => stream.destroy(brokenStream("the server went silent"));
    const watchdog = setTimeout(giveUp, this.#settings.heartbeatTimeoutMs);
    const connecting = setTimeout(() => {
      if (this.#channel.getChannel().getConnectivityState(false) !== grpc.connectivityState.READY) giveUp();
    }, CONNECT_MS);
    signal.addEventListener("abort", cancel);
    try {
      // Reading a unary call to its end lets it finish, where leaving early would cancel it.
      const replies = method.responseStream ? stream : await stream.toArray();
      for await (const reply of replies) {
        watchdog.refresh();
        yield reply as Reply;
      }
    } catch (error) {
      throw error instanceof InterlockError ? error : fromRpc(error as grpc.ServiceError);
    } finally {
      clearTimeout(watchdog);
      clearTimeout(connecting);
      signal.removeEventListener("abort", cancel);
      stream.on("error", () => undefined); // Cancelling reports an error that nobody now reads.
      cancel();
    }
  }
}

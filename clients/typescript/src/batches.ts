/**
 * Sends classifications that overlap in time together, since one RPC costs more than many readings.
 *
 * A classification goes alone, and at once, when no other is in progress. Otherwise it joins a queue, which is
 * emptied with `ClassifyBatch`. A batch is never retried, and its errors are dropped: whoever it leaves without
 * a result, because an item was slow or bad or the connection was cut, asks alone and gets their own error.
 */

import { setImmediate as nextTurn } from "node:timers/promises";
import * as policy from "./generated/interlock/v1/policy.js";
import type { Transport } from "./transport.js";

/** With two, the server reads one batch while the client hands out the results of the other. */
const SENDERS = 2;
const MAX_ITEMS = 512;
const MAX_ITEM_LENGTH = 32 * 1024;
const BATCH_TIMEOUT_MS = 5_000;

const rpc = policy.PolicyServiceService;

interface Waiter {
  item: policy.BatchItem;
  give: (result: policy.BatchResult | undefined) => void;
}

export class Batcher {
  readonly #transport: Transport;
  readonly #waiting: Waiter[] = [];
  #callers = 0;
  #senders = 0;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  async command(command: policy.ClassifyCommandRequest, signal?: AbortSignal) {
    this.#callers++;
    try {
      const hasCompany = this.#callers > 1 && command.command.length <= MAX_ITEM_LENGTH;
      const result = hasCompany ? await this.#together({ command }, signal) : undefined;
      return result?.command ?? (await this.#transport.unary(rpc.classifyCommand, command, { signal }));
    } finally {
      this.#callers--;
    }
  }

  async tool(tool: policy.ClassifyToolRequest, signal?: AbortSignal) {
    this.#callers++;
    try {
      const hasCompany = this.#callers > 1 && JSON.stringify(tool.input).length <= MAX_ITEM_LENGTH;
      const result = hasCompany ? await this.#together({ tool }, signal) : undefined;
      return result?.tool ?? (await this.#transport.unary(rpc.classifyTool, tool, { signal }));
    } finally {
      this.#callers--;
    }
  }

  /** An aborted caller leaves with no result, and the transport then reports the abort. */
  #together(item: policy.BatchItem, signal: AbortSignal | undefined) {
    if (signal?.aborted) return undefined;
    return new Promise<policy.BatchResult | undefined>((resolve) => {
      const leave = () => {
        resolve(undefined);
      };
      signal?.addEventListener("abort", leave);
      const give = (result: policy.BatchResult | undefined) => {
        signal?.removeEventListener("abort", leave);
        resolve(result);
      };
      this.#waiting.push({ item, give });
      if (this.#senders < SENDERS) void this.#emptyQueue();
    });
  }

  async #emptyQueue(): Promise<void> {
    this.#senders++;
    for (;;) {
      await nextTurn(); // Callers who have more to ask do so now, and join this batch.
      const share = Math.min(Math.floor(this.#callers / SENDERS) + 1, MAX_ITEMS);
      const batch = this.#waiting.splice(0, share);
      if (batch.length === 0) break;
      const request = { items: batch.map(({ item }) => item), deferSlow: true };
      const reply = await this.#transport.once(rpc.classifyBatch, request, BATCH_TIMEOUT_MS);
      const results = reply?.results.length === batch.length ? reply.results : [];
      batch.forEach(({ give }, place) => {
        give(results[place]);
      });
    }
    this.#senders--;
  }
}

/** Guards the tools of the Vercel AI SDK: `generateText({ model, tools: guardedTools({ refund }) })`. */

import type { Tool, ToolSet } from "ai";
import { badInput } from "./errors.js";
import { type GuardOptions, requireAllowed } from "./guard.js";

type Execute = NonNullable<Tool<unknown, unknown>["execute"]>;

/** Copies of `tools` that ask Interlock before each call. The model gets a refusal as the tool's error. */
export function guardedTools<Tools extends ToolSet>(tools: Tools, options: GuardOptions = {}): Tools {
  const copies = Object.entries(tools).map(([name, tool]) => {
    if (!tool.execute) throw badInput(`the tool \`${name}\` cannot be guarded, since it has no \`execute\``);
    const execute = guardedExecute(name, tool.execute as Execute, tool, { agent: "ai-sdk", ...options });
    return [name, { ...tool, execute }];
  });
  return Object.fromEntries(copies) as Tools;
}

function guardedExecute(name: string, execute: Execute, tool: object, options: GuardOptions): Execute {
  async function start(...[input, call]: Parameters<Execute>): Promise<unknown> {
    const signals = [call.abortSignal, options.signal].filter((signal) => signal !== undefined);
    await requireAllowed(name, input, { ...options, signal: AbortSignal.any(signals) });
    return execute.call(tool, input, call);
  }

  // The SDK passes on a tool's progress only if `execute` returns its stream at once.
  if (Object.prototype.toString.call(execute) === "[object AsyncGeneratorFunction]") {
    return async function* (input, call) {
      yield* (await start(input, call)) as AsyncIterable<unknown>;
    };
  }
  return async (input, call) => lastOutput(await start(input, call));
}

async function lastOutput(output: unknown): Promise<unknown> {
  if (typeof output !== "object" || output === null || !(Symbol.asyncIterator in output)) return output;
  let last: unknown;
  for await (const each of output as AsyncIterable<unknown>) last = each;
  return last;
}

/** One line that guards a function, and the settings that the framework adapters share. */

import { randomUUID } from "node:crypto";
import { Client } from "./client.js";
import { RefusedError } from "./errors.js";
import type { Settings } from "./settings.js";
import type { WaitOptions } from "./transport.js";

const PROCESS_SESSION = `node-${randomUUID()}`;

export interface GuardOptions extends WaitOptions {
  /** A function is called for each call. By default there is one session for this process. */
  sessionId?: string | (() => string);
  agent?: string;
  project?: string;
  /** By default, the current folder at the time of the call. */
  cwd?: string;
  /** Whether to wait even when no reviewer can be reached. Otherwise such a call is refused at once. */
  waitForReviewer?: boolean;
  timeoutMs?: number;
  settings?: Partial<Settings>;
}

/** Guards a function as the tool `name`. A call that may not run rejects with `RefusedError`. */
export function guarded<Input, Rest extends unknown[], Result>(
  name: string,
  run: (input: Input, ...rest: Rest) => Result,
  options: GuardOptions = {},
): (input: Input, ...rest: Rest) => Promise<Awaited<Result>> {
  return async (input, ...rest): Promise<Awaited<Result>> => {
    await requireAllowed(name, input, options);
    return await run(input, ...rest);
  };
}

/** An input that is not an object of named arguments is judged as the one argument `input`. */
export async function requireAllowed(tool: string, input: unknown, options: GuardOptions): Promise<void> {
  const { sessionId, agent, project, cwd, waitForReviewer, timeoutMs, settings, signal, onPending } = options;
  const hasNames = typeof input === "object" && input !== null && !Array.isArray(input);
  const request = {
    sessionId: (typeof sessionId === "function" ? sessionId() : sessionId) ?? PROCESS_SESSION,
    tool,
    input: hasNames ? input : { input },
    cwd: cwd ?? process.cwd(),
    agent,
    project,
    waitForReviewer,
    timeoutMs,
  };
  const client = new Client(settings);
  try {
    const decision = await client.authorizeTool(request, { signal, onPending });
    if (!decision.allowed) throw new RefusedError(decision);
  } finally {
    client.close();
  }
}

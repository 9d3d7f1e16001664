/** The shapes of requests, and the checks that plain JavaScript needs. */

import { badInput } from "./errors.js";
import type { DeepPartial } from "./generated/interlock/v1/policy.js";

/** A request message in which only the fields `Needed` must be set. */
export type Request<Message, Needed extends keyof Message = never> = DeepPartial<Message> & {
  [Key in Needed]: NonNullable<DeepPartial<Message[Key]>>;
} & { onPending?: never; signal?: never };

/** The request of a wait. `timeoutMs` is how long its prompt stays open. */
export type WaitRequest<Message, Needed extends keyof Message> = Omit<Request<Message, Needed>, "timeout"> & {
  timeoutMs?: number;
};

const OPTIONS = ["onPending", "signal"];
const WAIT_FIELDS = ["timeoutMs", "waitForReviewer"];
/** Protobuf refuses to decode a `Struct` that is nested much deeper. */
const MAX_DEPTH = 30;

/** Refuses what was put in the wrong argument, where it would be ignored. */
export function checkArguments(request: object, options: object | undefined): void {
  for (const name of OPTIONS) {
    if (has(request, name)) throw badInput(`\`${name}\` belongs in the second argument, not in the request`);
  }
  if (typeof options === "function") throw badInput("pass the function as `{ onPending }`");
  for (const name of WAIT_FIELDS) {
    if (has(options, name)) throw badInput(`\`${name}\` belongs in the request, not in the second argument`);
  }
}

export function has(object: object | undefined, name: string): boolean {
  return (object as Record<string, unknown> | undefined)?.[name] !== undefined;
}

/** A command that was left out would be judged as an empty one. */
export function withCommand<Req extends { command: string }>(request: Req): Req {
  if (typeof request.command !== "string") throw badInput("`command` must be a string");
  return request;
}

/** A tool call whose input is a copy in JSON values, which nothing can change while it is being judged. */
export function withInput<Req extends { tool?: string; input?: unknown }>(request: Req): Req {
  if (typeof request.tool !== "string") throw badInput("`tool` must be a string");
  const input = plain(request.input, 0);
  if (typeof input !== "object" || input === null || Array.isArray(input)) {
    throw badInput("`input` must be an object that maps the tool's arguments to their values");
  }
  return { ...request, input };
}

function plain(value: unknown, depth: number): unknown {
  // A number that a double cannot hold goes as text, so that an approval never covers its neighbour.
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (typeof value === "number") return Number.isFinite(value) ? value : String(value);
  if (typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value !== "object" || value === null) return null;
  if (value instanceof Uint8Array) return new TextDecoder().decode(value);
  if (depth > MAX_DEPTH) throw badInput(`\`input\` is nested more than ${String(MAX_DEPTH)} levels deep`);
  if (Array.isArray(value) || value instanceof Set)
    return Array.from(value, (each) => plain(each, depth + 1));
  if ("toJSON" in value && typeof value.toJSON === "function") {
    return plain((value.toJSON as () => unknown)(), depth + 1);
  }
  const entries: [unknown, unknown][] = value instanceof Map ? [...value] : Object.entries(value);
  const given = entries.filter(([, each]) => each !== undefined);
  return Object.fromEntries(given.map(([name, each]) => [String(name), plain(each, depth + 1)]));
}

export function duration(ms: number | undefined) {
  return ms === undefined
    ? undefined
    : { seconds: Math.trunc(ms / 1000), nanos: Math.trunc((ms % 1000) * 1e6) };
}

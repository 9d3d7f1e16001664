export { type Ack, Client, type Request, type WaitRequest } from "./client.js";
export { InterlockError } from "./errors.js";
export type { Settings } from "./settings.js";
export type { CallOptions, WaitOptions } from "./transport.js";
export { GitIntent, Tier, Verdict } from "./generated/interlock/v1/gates.js";
export { Origin, Rejection, ResumeMode, RunTier, Thinking } from "./generated/interlock/v1/hosts.js";
export { OptionKind, PromptState } from "./generated/interlock/v1/prompts.js";
export { JevStatus, Phase, Scope, Sizing } from "./generated/interlock/v1/sessions.js";
export { status as Code } from "@grpc/grpc-js";

import { randomUUID } from "node:crypto";
import type { ExtensionAPI, ExtensionContext, ToolCallEvent } from "@earendil-works/pi-coding-agent";
import { Dialect } from "../generated/interlock/v1/gates.js";
import type { WaitOptions } from "../transport.js";
import type { DecisionLog } from "./decision-log.js";
import { circumstances, messageOf, type Service } from "./service.js";

const SHELL_TOOLS = new Map([
  ["bash", Dialect.BASH],
  ["powershell", Dialect.POWERSHELL],
]);
/** These only talk to Interlock. The command in a request for approval is not being run. */
const OWN_TOOLS = ["interlock_record_departure", "interlock_request_approval", "wait_for_user_ack"];

/** Some providers reuse call ids, and Interlock takes a repeated id for the same call tried again. */
export const uniqueCallId = (toolCallId: string) => `${toolCallId.slice(0, 40)}-${randomUUID().slice(0, 8)}`;

function authorize(service: Service, event: ToolCallEvent, ctx: ExtensionContext, options: WaitOptions) {
  const request = { ...circumstances(ctx), toolCallId: uniqueCallId(event.toolCallId) };
  const input = event.input as Record<string, unknown>;
  const dialect = SHELL_TOOLS.get(event.toolName);
  if (dialect === undefined) {
    return service.client.authorizeTool({ ...request, tool: event.toolName, input }, options);
  }
  const description = typeof input.description === "string" ? input.description : "";
  return service.client.authorize(
    { ...request, command: input.command as string, dialect, description },
    options,
  );
}

/** Lets a tool run only when Interlock says that it may. */
export function registerGuard(pi: ExtensionAPI, service: Service, log: DecisionLog): void {
  const spent = new Map<string, string>();

  pi.on("tool_call", async (event, ctx) => {
    if (OWN_TOOLS.includes(event.toolName)) return undefined;
    try {
      const reply = await service.wait(ctx, ctx.signal, (options) => authorize(service, event, ctx, options));
      if (!reply.allowed) return { block: true, reason: reply.reason };
      if (reply.markdown) spent.set(event.toolCallId, log.owe(reply.markdown));
      return undefined;
    } catch (error) {
      return {
        block: true,
        reason: `Interlock gave no decision, so the tool was not run: ${messageOf(error)}`,
      };
    }
  });

  pi.on("tool_result", (event, ctx) => {
    const markdown = spent.get(event.toolCallId);
    spent.delete(event.toolCallId);
    if (markdown) log.settle(ctx, markdown);
  });
}

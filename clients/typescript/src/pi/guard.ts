import { randomUUID } from "node:crypto";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { DecisionLog } from "./decision-log.js";
import { messageOf, type Service, sessionId } from "./service.js";

const SHELL_TOOLS = ["bash", "powershell"];

/** Some providers reuse call ids, and Interlock takes a repeated id for the same call tried again. */
export const uniqueCallId = (toolCallId: string) => `${toolCallId.slice(0, 40)}-${randomUUID().slice(0, 8)}`;

/** Lets a shell command run only when Interlock says that it may. */
export function registerGuard(pi: ExtensionAPI, service: Service, log: DecisionLog): void {
  const spent = new Map<string, string>();

  pi.on("tool_call", async (event, ctx) => {
    if (!SHELL_TOOLS.includes(event.toolName)) return undefined;
    try {
      const request = {
        sessionId: sessionId(ctx),
        toolCallId: uniqueCallId(event.toolCallId),
        command: (event.input as { command: string }).command,
        cwd: ctx.cwd,
        waitForReviewer: ctx.hasUI,
      };
      const reply = await service.wait(ctx, ctx.signal, (options) =>
        service.client.authorize(request, options),
      );
      if (!reply.allowed) return { block: true, reason: reply.reason };
      if (reply.markdown) spent.set(event.toolCallId, log.owe(reply.markdown));
      return undefined;
    } catch (error) {
      return {
        block: true,
        reason: `Interlock gave no decision, so the command was not run: ${messageOf(error)}`,
      };
    }
  });

  pi.on("tool_result", (event, ctx) => {
    const markdown = spent.get(event.toolCallId);
    spent.delete(event.toolCallId);
    if (markdown) log.settle(ctx, markdown);
  });
}

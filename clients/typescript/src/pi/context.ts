/**
 * What the user and the model are told of the session.
 *
 * A provider caches the start of a request, so nothing that was sent is ever moved or changed.
 * The gates, which rarely change, go in the system prompt. The context tail joins the stored
 * history, with the next prompt or tool result, and only when it differs from the last one there.
 */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type Gate, Tier } from "../generated/interlock/v1/gates.js";
import { briefly, messageOf, type Service, sessionId, tell } from "./service.js";

const STATUS_KEY = "interlock";
const TAIL_ENTRY = "interlock-context";
const TAIL_START = "[interlock]\n";
const EMPTY_TAIL = `${TAIL_START}The session is idle, with no open departures.`;

export function registerContext(pi: ExtensionAPI, service: Service): void {
  let rules = "";

  async function refresh(ctx: ExtensionContext) {
    try {
      const session = await service.client.getSession({ sessionId: sessionId(ctx) }, briefly());
      ctx.ui.setStatus(STATUS_KEY, session.statusLine);
      return session;
    } catch {
      ctx.ui.setStatus(STATUS_KEY, "interlock: unavailable, so tools are blocked (see /interlock-status)");
      return undefined;
    }
  }

  async function changedTail(ctx: ExtensionContext): Promise<string | undefined> {
    const session = await refresh(ctx);
    if (!session) return undefined;
    const tail = session.contextTail || EMPTY_TAIL;
    return tail === lastTail(ctx) ? undefined : tail;
  }

  async function refreshRules(): Promise<void> {
    try {
      rules = describe((await service.client.listGates(briefly())).gates);
    } catch {
      // The last rules stand, and the status line reports the fault.
    }
  }

  pi.on("session_start", async (_event, ctx) => {
    if (ctx.hasUI) await refresh(ctx);
  });

  pi.on("before_agent_start", async (event, ctx) => {
    const [tail] = await Promise.all([changedTail(ctx), refreshRules()]);
    return {
      systemPrompt: event.systemPrompt + rules,
      message: tail ? { customType: TAIL_ENTRY, content: tail, display: false } : undefined,
    };
  });

  pi.on("tool_result", async (event, ctx) => {
    const tail = await changedTail(ctx);
    if (!tail) return undefined;
    // Pi drops a result's structured form when an extension replaces its content and does not hand that back.
    const { structuredContent } = event as { structuredContent?: unknown };
    return { content: [...event.content, { type: "text", text: `\n${tail}` }], structuredContent };
  });

  pi.registerCommand("interlock-status", {
    description: "Show this session's phase, slice, open departures and unused approvals",
    handler: async (_args, ctx) => {
      try {
        const session = await service.client.getSession({ sessionId: sessionId(ctx) });
        ctx.ui.setStatus(STATUS_KEY, session.statusLine);
        tell(ctx, session.status, "info");
      } catch (error) {
        tell(ctx, messageOf(error));
      }
    },
  });
}

/** The last tail on this branch of the conversation. After a compaction it has to be sent again. */
function lastTail(ctx: ExtensionContext): unknown {
  let tail: unknown = EMPTY_TAIL;
  for (const entry of ctx.sessionManager.getBranch()) {
    if (entry.type === "custom_message" && entry.customType === TAIL_ENTRY) {
      tail = entry.content;
    } else if (entry.type === "message" && entry.message.role === "toolResult") {
      for (const part of entry.message.content) {
        if (part.type === "text" && part.text.startsWith(`\n${TAIL_START}`)) tail = part.text.slice(1);
      }
    } else if (entry.type === "compaction" && tail !== EMPTY_TAIL) {
      tail = undefined;
    }
  }
  return tail;
}

function describe(gates: Gate[]): string {
  const list = (tier: Tier) =>
    gates.filter((gate) => gate.tier === tier).map((gate) => `- ${gate.id}: ${gate.default}`);
  return [
    "\n\n# Interlock",
    "Interlock checks each tool call. Never work around a refusal.",
    "Hard gates need the user's approval, once for each call:",
    ...list(Tier.HARD),
    "Before acting against a soft gate, call interlock_record_departure:",
    ...list(Tier.SOFT),
  ].join("\n");
}

/** The model's tools. A thrown error reaches the model as the tool's failure. */

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Dialect } from "../generated/interlock/v1/gates.js";
import { OptionKind } from "../generated/interlock/v1/prompts.js";
import { Scope } from "../generated/interlock/v1/sessions.js";
import type { DecisionLog } from "./decision-log.js";
import { uniqueCallId } from "./guard.js";
import { asker, circumstances, type Service } from "./service.js";

const SCOPES = { once: Scope.ONCE, slice: Scope.SLICE, session: Scope.SESSION };
const KINDS = { primary: OptionKind.PRIMARY, secondary: OptionKind.SECONDARY, cancel: OptionKind.CANCEL };

const string = (description: string) => ({ type: "string", description }) as const;
const result = (text: string) => ({ content: [{ type: "text" as const, text }], details: undefined });

export function registerTools(pi: ExtensionAPI, service: Service, log: DecisionLog): void {
  pi.registerTool({
    name: "interlock_record_departure",
    label: "Record departure",
    description:
      "Put on record that you are about to act against a soft gate's default, and why. " +
      "A hard gate takes no departure: use interlock_request_approval for it.",
    promptSnippet: "Record why you are acting against a soft gate",
    parameters: {
      type: "object",
      required: ["gate", "chosen", "why", "costIfWrong", "scope"],
      properties: {
        gate: string("A soft gate's id, such as tests.weaken, with an optional :qualifier"),
        chosen: string("What you will do in place of the default"),
        why: string("The reason that the default is wrong for this case"),
        costIfWrong: string("The harm done if you have misjudged"),
        scope: {
          ...string("once: the next use. slice: until the active slice ends. session: until closed"),
          enum: ["once", "slice", "session"],
        },
        revisitWhen: string("What should make someone look at this again"),
      },
    } as const,
    async execute(
      toolCallId,
      { gate, chosen, why, costIfWrong, scope, revisitWhen },
      signal,
      _onUpdate,
      ctx,
    ) {
      const request = {
        gate,
        chosen,
        why,
        costIfWrong,
        revisitWhen,
        ...asker(ctx),
        toolCallId: uniqueCallId(toolCallId),
        scope: SCOPES[scope],
      };
      const { markdown } = await service.client.recordDeparture(request, { signal });
      const path = log.settle(ctx, markdown);
      return result(`Recorded in ${path ?? "Interlock, but not in docs/decisions"}:\n\n${markdown}`);
    },
  });

  pi.registerTool({
    name: "interlock_request_approval",
    label: "Request approval",
    description:
      "Ask the user, with your reason, for leave to run a command that a hard gate stops. " +
      "An approval covers one run of exactly that text.",
    promptSnippet: "Ask the user for leave to run one irreversible command",
    parameters: {
      type: "object",
      required: ["gate", "command", "why"],
      properties: {
        gate: string("A hard gate's id, such as git.force-push"),
        command: string("The whole command, as you will pass it to bash"),
        why: string("Why nothing reversible will do"),
      },
    } as const,
    async execute(_toolCallId, { gate, command, why }, signal, _onUpdate, ctx) {
      const request = { ...circumstances(ctx), gate, command, why, dialect: Dialect.BASH };
      const reply = await service.wait(ctx, signal, (options) =>
        service.client.requestApproval(request, options),
      );
      if (!reply.usable) throw new Error(reply.reason);
      log.owe(reply.markdown);
      return result(reply.reason);
    },
  });

  pi.registerTool({
    name: "wait_for_user_ack",
    label: "Wait for the user",
    description:
      "Wait while the user does something elsewhere, such as signing in, and get the id of the option " +
      "that they choose. Give the option that means success the id `done`. On any other choice, or " +
      "none, stop the steps that depend on it.",
    promptSnippet: "Wait for the user to finish something outside this session",
    parameters: {
      type: "object",
      required: ["prompt", "options"],
      properties: {
        prompt: string("A short question for the user"),
        options: {
          type: "array",
          minItems: 1,
          maxItems: 4,
          items: {
            type: "object",
            required: ["id", "label"],
            properties: {
              id: string("What you get back as the choice"),
              label: string("The button's text"),
              kind: { ...string("The button's style"), enum: ["primary", "secondary", "cancel"] },
            },
          },
        },
      },
    } as const,
    async execute(_toolCallId, params, signal, _onUpdate, ctx) {
      const request = {
        ...asker(ctx),
        prompt: params.prompt,
        options: params.options.map((option) => ({ ...option, kind: KINDS[option.kind ?? "secondary"] })),
      };
      const ack = await service.wait(ctx, signal, (options) => service.client.awaitUserAck(request, options));
      return result(
        JSON.stringify({ choice: ack.choice, timedOut: ack.timedOut, comment: ack.comment || undefined }),
      );
    },
  });
}

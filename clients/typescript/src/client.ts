import { randomUUID } from "node:crypto";
import { Batcher } from "./batches.js";
import { badInput } from "./errors.js";
import * as hosts from "./generated/interlock/v1/hosts.js";
import * as policy from "./generated/interlock/v1/policy.js";
import { PromptState } from "./generated/interlock/v1/prompts.js";
import { type Departure, Session } from "./generated/interlock/v1/sessions.js";
import {
  checkArguments,
  duration,
  has,
  type Request,
  type WaitRequest,
  withCommand,
  withInput,
} from "./requests.js";
import { resolve, type Settings } from "./settings.js";
import { type CallOptions, Transport, type WaitOptions } from "./transport.js";

const rpc = policy.PolicyServiceService;

/** How a question for the user ended. */
export interface Ack {
  /** The chosen option's id, or null when the prompt timed out or was cancelled. */
  choice: string | null;
  timedOut: boolean;
  comment: string;
  promptId: string;
}

/**
 * What an agent asks before it acts. A call gives its result or rejects with `InterlockError`.
 * Request and tool call ids are made when they are left out.
 *
 * JavaScript takes every object for true, a refusal and a promise included. Test a result's `allowed`, or use
 * `guarded`, which runs a function only when it may.
 */
export class Client {
  readonly #transport: Transport;
  readonly #batcher: Batcher;

  constructor(settings: Partial<Settings> = {}) {
    if (has(settings, "onPending")) throw badInput("`onPending` belongs in the second argument of each wait");
    this.#transport = new Transport(resolve(settings));
    this.#batcher = new Batcher(this.#transport);
  }

  /** Closes the connection. Calls in progress fail, and their prompts stay pending. */
  close(): void {
    this.#transport.close();
  }

  /** Says what a command needs before it may run. No state is read or written. */
  async classify(request: Request<policy.ClassifyCommandRequest, "command">, options?: CallOptions) {
    checkArguments(request, options);
    const message = policy.ClassifyCommandRequest.fromPartial(withCommand(request));
    return this.#batcher.command(message, options?.signal);
  }

  /** Says what a tool call needs before it may run. No state is read or written. */
  async classifyTool(request: Request<policy.ClassifyToolRequest, "tool" | "input">, options?: CallOptions) {
    checkArguments(request, options);
    return this.#batcher.tool(policy.ClassifyToolRequest.fromPartial(withInput(request)), options?.signal);
  }

  /** Classifies many commands in one call, in order. */
  async classifyMany(requests: Request<policy.ClassifyCommandRequest, "command">[], options?: CallOptions) {
    const message = policy.ClassifyCommandsRequest.fromPartial({ requests: requests.map(withCommand) });
    return (await this.#transport.unary(rpc.classifyCommands, message, options)).responses;
  }

  /** Guards a command, waiting for a human if it needs one. Run it only if `allowed` is true. */
  async authorize(
    request: WaitRequest<policy.AuthorizeCommandRequest, "sessionId" | "command">,
    options?: WaitOptions,
  ) {
    checkArguments(request, options);
    const message = policy.AuthorizeCommandRequest.fromPartial({
      ...withCommand(request),
      toolCallId: request.toolCallId || randomUUID(),
      timeout: duration(request.timeoutMs),
    });
    return this.#transport.wait(rpc.authorizeCommand, message, request.timeoutMs, options);
  }

  /** Guards a tool call, as `authorize` guards a command. Make it only if `allowed` is true. */
  async authorizeTool(
    request: WaitRequest<policy.AuthorizeToolRequest, "sessionId" | "tool" | "input">,
    options?: WaitOptions,
  ) {
    checkArguments(request, options);
    const message = policy.AuthorizeToolRequest.fromPartial({
      ...withInput(request),
      toolCallId: request.toolCallId || randomUUID(),
      timeout: duration(request.timeoutMs),
    });
    return this.#transport.wait(rpc.authorizeTool, message, request.timeoutMs, options);
  }

  /** Asks a human ahead of time to approve one command or tool call. Authorizing it spends the approval. */
  async requestApproval(
    request: WaitRequest<policy.RequestApprovalRequest, "sessionId" | "gate" | "why">,
    options?: WaitOptions,
  ) {
    checkArguments(request, options);
    const message = policy.RequestApprovalRequest.fromPartial(
      identified(request.tool ? withInput(request) : request),
    );
    return this.#transport.wait(rpc.requestApproval, message, request.timeoutMs, options);
  }

  /** Waits for the user to choose one of up to four options. */
  async awaitUserAck(
    request: WaitRequest<policy.AwaitUserAckRequest, "sessionId" | "prompt" | "options">,
    options?: WaitOptions,
  ): Promise<Ack> {
    checkArguments(request, options);
    const message = policy.AwaitUserAckRequest.fromPartial(identified(request));
    const reply = await this.#transport.wait(rpc.awaitUserAck, message, request.timeoutMs, options);
    return {
      choice: reply.state === PromptState.ANSWERED ? reply.choice : null,
      timedOut: reply.state === PromptState.TIMED_OUT,
      comment: reply.comment,
      promptId: reply.promptId,
    };
  }

  /** Withdraws a pending prompt, and gives the state in which it ended. */
  async cancelPrompt(request: Request<policy.CancelPromptRequest, "promptId">, options?: CallOptions) {
    checkArguments(request, options);
    const message = policy.CancelPromptRequest.fromPartial(request);
    return (await this.#transport.unary(rpc.cancelPrompt, message, options)).state;
  }

  /** Records a choice to act against a soft default. */
  async recordDeparture(
    request: Request<
      policy.RecordDepartureRequest,
      "sessionId" | "gate" | "chosen" | "why" | "costIfWrong" | "scope"
    >,
    options?: CallOptions,
  ) {
    checkArguments(request, options);
    const message = policy.RecordDepartureRequest.fromPartial(identified(request));
    return this.#transport.unary(rpc.recordDeparture, message, options);
  }

  /** Uses the departure that covers a soft gate, if one does. */
  async useDeparture(
    request: Request<policy.UseDepartureRequest, "sessionId" | "gate">,
    options?: CallOptions,
  ): Promise<Departure | undefined> {
    checkArguments(request, options);
    const toolCallId = request.toolCallId || randomUUID();
    const message = policy.UseDepartureRequest.fromPartial({ ...request, toolCallId });
    return (await this.#transport.unary(rpc.useDeparture, message, options)).departure;
  }

  /** Reads a session. One that was never written reads as idle. */
  async getSession(request: policy.GetSessionRequest, options?: CallOptions): Promise<Session> {
    checkArguments(request, options);
    const message = policy.GetSessionRequest.fromPartial(request);
    return Session.create((await this.#transport.unary(rpc.getSession, message, options)).session);
  }

  /** Changes the fields that are set. An empty `activeSlice` ends the slice. */
  async updateSession(
    request: Request<policy.UpdateSessionRequest, "sessionId">,
    options?: CallOptions,
  ): Promise<Session> {
    checkArguments(request, options);
    const message = policy.UpdateSessionRequest.fromPartial(request);
    return Session.create((await this.#transport.unary(rpc.updateSession, message, options)).session);
  }

  /** Lists the gates of the current policy. */
  async listGates(options?: CallOptions) {
    return this.#transport.unary(rpc.listGates, {}, options);
  }

  /** Chooses between a sync and an async resume. */
  async resolveResumeMode(request: Request<hosts.ResolveResumeModeRequest, "sender">, options?: CallOptions) {
    checkArguments(request, options);
    const message = hosts.ResolveResumeModeRequest.fromPartial(request);
    return this.#transport.unary(rpc.resolveResumeMode, message, options);
  }

  /** Builds the arguments that run one step in Pi. */
  async buildRunArgs(request: Request<hosts.BuildRunArgsRequest, "spec">, options?: CallOptions) {
    checkArguments(request, options);
    return this.#transport.unary(rpc.buildRunArgs, hosts.BuildRunArgsRequest.fromPartial(request), options);
  }

  /** Chooses between a native dialog and a browser page. */
  async resolveInteraction(request: Request<hosts.ResolveInteractionRequest>, options?: CallOptions) {
    checkArguments(request, options);
    const message = hosts.ResolveInteractionRequest.fromPartial(request);
    return this.#transport.unary(rpc.resolveInteraction, message, options);
  }
}

function identified<Req extends { requestId?: string; timeoutMs?: number }>(request: Req) {
  return { ...request, requestId: request.requestId || randomUUID(), timeout: duration(request.timeoutMs) };
}

import { homedir } from "node:os";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Client } from "../client.js";
import type { WaitOptions } from "../transport.js";

const WAITING_KEY = "interlock-waiting";

export const sessionId = (ctx: ExtensionContext) => ctx.sessionManager.getSessionId();
export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

/** Who asks. Pi never leaves the folder in which it was started, so that is the project. */
export const asker = (ctx: ExtensionContext) => ({
  sessionId: sessionId(ctx),
  agent: "pi",
  project: ctx.cwd,
});

/** What every request about a command or tool call carries. */
export const circumstances = (ctx: ExtensionContext) => ({
  ...asker(ctx),
  cwd: ctx.cwd,
  home: homedir(),
  waitForReviewer: ctx.hasUI,
});

/** Tells the person at the terminal. With no interface, stdout is Pi's result, so this uses stderr. */
export function tell(ctx: ExtensionContext, text: string, level: "info" | "warning" = "warning"): void {
  if (ctx.hasUI) ctx.ui.notify(text, level);
  else console.error(text);
}

/** The extension's link to Interlock. */
export class Service {
  #client: Client | undefined;

  /** Made on first use: a bad setting then blocks commands, where at load it could drop the guard. */
  get client(): Client {
    return (this.#client ??= new Client());
  }

  close(): void {
    this.#client?.close();
    this.#client = undefined;
  }

  /** Runs a wait, shows that it is waiting, and withdraws its prompt if the user aborts it. */
  async wait<Result>(
    ctx: ExtensionContext,
    signal: AbortSignal | undefined,
    start: (options: WaitOptions) => Promise<Result>,
  ): Promise<Result> {
    let promptId = "";
    const onPending = (id: string) => {
      promptId = id;
      ctx.ui.setStatus(WAITING_KEY, "waiting for you: interlock review");
      tell(ctx, "Interlock is waiting for you. Answer with `interlock review` in another terminal.", "info");
    };
    try {
      return await start({ signal, onPending });
    } catch (error) {
      if (signal?.aborted && promptId) {
        // If this fails, the prompt ends at its deadline.
        await this.client.cancelPrompt({ promptId }, briefly()).catch(() => undefined);
      }
      throw error;
    } finally {
      if (promptId) ctx.ui.setStatus(WAITING_KEY, undefined);
    }
  }
}

/** Bounds a call that Pi can do without, so that a stopped server does not stall other tools. */
export const briefly = () => ({ signal: AbortSignal.timeout(3_000) });

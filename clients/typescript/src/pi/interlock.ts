/** The Pi extension: a guard on every tool, tools for the model, status and the decision log. */

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { registerContext } from "./context.js";
import { DecisionLog } from "./decision-log.js";
import { registerGuard } from "./guard.js";
import { Service } from "./service.js";
import { registerTools } from "./tools.js";

export default function interlock(pi: ExtensionAPI): void {
  const service = new Service();
  const log = new DecisionLog();
  registerGuard(pi, service, log);
  registerTools(pi, service, log);
  registerContext(pi, service);

  pi.on("agent_end", (_event, ctx) => {
    log.settleAll(ctx);
  });
  pi.on("session_shutdown", (_event, ctx) => {
    log.settleAll(ctx);
    service.close();
  });
}

// Makes the calls that it reads, a JSON object a line, with the packed TypeScript client.
import { createInterface } from "node:readline";
import { Client, InterlockError } from "interlock-client";
import * as hosts from "interlock-client/v1/hosts";
import * as policy from "interlock-client/v1/policy";

const messages = { ...hosts, ...policy };

// For each RPC: the client's method, and the field of the reply that it returns, if not the whole.
const METHODS = {
  ClassifyCommand: ["classify"],
  ClassifyCommands: ["classifyMany", "responses"],
  AuthorizeCommand: ["authorize"],
  ClassifyTool: ["classifyTool"],
  AuthorizeTool: ["authorizeTool"],
  RequestApproval: ["requestApproval"],
  AwaitUserAck: ["awaitUserAck"],
  CancelPrompt: ["cancelPrompt", "state"],
  RecordDeparture: ["recordDeparture"],
  UseDeparture: ["useDeparture", "departure"],
  GetSession: ["getSession", "session"],
  UpdateSession: ["updateSession", "session"],
  ListGates: ["listGates"],
  ResolveResumeMode: ["resolveResumeMode"],
  BuildRunArgs: ["buildRunArgs"],
  ResolveInteraction: ["resolveInteraction"],
};

const emit = (key, value) => console.log(JSON.stringify({ [key]: value }));

async function call(client, { rpc, request: { timeout, ...fields } }) {
  const [method, field] = METHODS[rpc];
  const request = messages[`${rpc}Request`].fromJSON(fields);
  if (timeout) request.timeoutMs = parseFloat(timeout) * 1000;
  const onPending = (promptId) => emit("pending", promptId);
  const result = await client[method](request.requests ?? request, { onPending });
  if (rpc === "AwaitUserAck") return result;
  return messages[`${rpc}Response`].toJSON(field ? { [field]: result } : result);
}

const described = ({ code, reason, message }) => ({ code, reason, message });
const outcome = (client, step) =>
  call(client, step).then(
    (result) => ({ result }),
    (error) => ({ error: described(error) }),
  );

let client;
for await (const line of createInterface({ input: process.stdin })) {
  const step = JSON.parse(line);
  try {
    if (step.connect) {
      client?.close();
      const { env, reconnect, heartbeat } = step.connect;
      Object.assign(process.env, env);
      client = new Client({ reconnectTimeoutMs: reconnect * 1000, heartbeatTimeoutMs: heartbeat * 1000 });
      emit("result", null);
    } else if (step.together) {
      emit("result", await Promise.all(step.together.map((each) => outcome(client, each))));
    } else {
      emit("result", await call(client, step));
    }
  } catch (error) {
    if (!(error instanceof InterlockError)) throw error;
    emit("error", described(error));
  }
}

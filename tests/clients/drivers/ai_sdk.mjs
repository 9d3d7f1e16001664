// Runs the real AI SDK, whose scripted model calls `refund` once for each amount: ai_sdk.mjs KIND AMOUNT...
import { generateText, jsonSchema, stepCountIs, tool } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { guardedTools } from "interlock-client/ai";

const [kind, ...amounts] = process.argv.slice(2);
const paid = [];

async function* pay({ amount }) {
  yield "paying";
  paid.push(amount);
  yield "paid";
}
const executes = {
  plain: ({ amount }) => paid.push(amount) && "paid",
  generator: pay,
  "returns-stream": (input) => pay(input),
};

const calls = amounts.map((amount) => ({
  type: "tool-call",
  toolCallId: "call_0",
  toolName: "refund",
  input: `{"amount": ${amount}}`,
}));
const model = new MockLanguageModelV3({
  doGenerate: async () => ({
    content: [calls[0] ?? { type: "text", text: "done" }],
    finishReason: { unified: calls.shift() ? "tool-calls" : "stop" },
    usage: { inputTokens: {}, outputTokens: {} },
    warnings: [],
  }),
});

const refund = tool({ inputSchema: jsonSchema({ type: "object" }), execute: executes[kind] });
const tools = guardedTools({ refund }, { waitForReviewer: true, onPending: console.log });
await generateText({ model, tools, prompt: "refund", stopWhen: stepCountIs(10) });

const told = model.doGenerateCalls.at(-1).prompt.filter(({ role }) => role === "tool");
console.log(JSON.stringify({ paid, told: told.map(({ content }) => content[0].output.value) }));

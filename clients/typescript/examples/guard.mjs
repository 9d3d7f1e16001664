// Ask before two commands, then wait for the user. Answer with `interlock review`.
import { Client } from "interlock-client";

const client = new Client();
const sessionId = "example-typescript";

for (const command of ["git status", "git push --force origin main"]) {
  const { allowed } = await client.authorize({
    sessionId,
    command,
    cwd: process.cwd(),
    waitForReviewer: true,
  });
  console.log(`${command}: ${allowed ? "allowed" : "refused"}`);
}

const { choice } = await client.awaitUserAck({
  sessionId,
  prompt: "Have you signed in?",
  options: [
    { id: "done", label: "Yes" },
    { id: "cancel", label: "Give up" },
  ],
});
console.log(`choice: ${choice ?? "none"}`);
client.close();

// Interlock's plugin for OpenCode. `interlock install opencode` writes this file, and replaces any edits.
import { spawn } from "node:child_process"

const settings = {}
// End of settings.

/** Runs the hook on one event. Resolves to what it printed, and rejects unless it exits with status 0. */
function runHook(name, event) {
  const [{ command, timeout }] = settings.hooks[name]
  return new Promise((resolve, reject) => {
    const hook = spawn("/bin/sh", ["-c", command], { timeout: timeout * 1000 })
    let output = ""
    let reason = ""
    hook.stdout.setEncoding("utf8").on("data", (text) => (output += text))
    hook.stderr.setEncoding("utf8").on("data", (text) => (reason += text))
    hook.on("error", reject)
    hook.on("close", (status) => {
      if (status === 0) resolve(output)
      else reject(new Error(reason.trim() || "Interlock gave no decision, so the call is blocked."))
    })
    hook.stdin.on("error", () => {}) // A hook that stops reading says why by its status.
    hook.stdin.end(JSON.stringify({ hook_event_name: name, ...event }))
  })
}

export const Interlock = async ({ directory, worktree }) => {
  /** What Interlock has for the model, by session. */
  const contexts = new Map()
  const about = (sessionID) => ({ session_id: sessionID, cwd: directory, worktree })

  return {
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      await runHook("PreToolUse", { ...about(sessionID), tool_name: tool, tool_input: args ?? {} })
    },
    "chat.message": async ({ sessionID }) => {
      const name = contexts.has(sessionID) ? "UserPromptSubmit" : "SessionStart"
      // The user's prompt is never blocked.
      const output = await runHook(name, about(sessionID)).catch(() => "")
      contexts.set(sessionID, output ? JSON.parse(output).context : "")
    },
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (contexts.get(sessionID)) system.push(contexts.get(sessionID))
    },
  }
}

"""VS Code's own agent, which runs the hooks in Claude Code's and Copilot CLI's settings."""

from interlock.agents.agent import Agent, specific_reply
from interlock.agents.events import Event, EventKind, Payload, Reply, text_in
from interlock.agents.supported import claude, copilot


class VsCode(Agent):
    name = "vscode"
    title = "VS Code"
    instead_of_install = "VS Code loads Copilot CLI's hooks, so run `interlock install copilot`"
    shell_tools = dict.fromkeys(("run_in_terminal", "runInTerminal", "send_to_terminal"))
    reports_shell_folder = False  # Its terminal stays wherever the last command left it.
    session_fields = ("session_id", "sessionId")
    sends_blank_sessions = True

    def as_guest(self, owner: str, payload: Payload) -> Agent | None:
        if owner not in (claude.AGENT.name, copilot.AGENT.name):
            return None
        is_named = "hook_event_name" in payload and payload.keys() >= {"timestamp", "transcript_path"}
        has_own_tool = str(payload.get("tool_name")) in self.shell_tools
        return self if is_named or has_own_tool or "hookEventName" in payload else None

    def kind_of(self, payload: Payload) -> EventKind:
        return super().kind_of({"hook_event_name": payload.get("hookEventName"), **payload})

    def tool_call(self, payload: Payload) -> tuple[str, Payload]:
        tool, arguments = super().tool_call(payload)
        if tool in self.shell_tools:
            arguments = {"description": arguments.get("explanation"), **arguments}
        return tool, arguments

    def context(self, event: Event, text: str) -> Reply:
        name = text_in(event.payload, "hook_event_name", "hookEventName")
        return specific_reply(name, additionalContext=text)


AGENT = VsCode()

"""How each agent wants to be answered. An answer is the JSON for the hook to print, or None for silence."""

from interlock.web.hooks.events import Event, Kind

Answer = dict[str, object] | None


class Dialect:
    def no_opinion(self, event: Event) -> Answer:
        """Leave the matter to the agent's own permission check."""
        return None

    def approved(self, event: Event, comment: str) -> Answer:
        """An approval lifts Interlock's objection alone, so the agent may still ask."""
        return self.no_opinion(event)

    def deny(self, reason: str) -> Answer:
        raise NotImplementedError

    def context(self, event: Event, text: str) -> Answer:
        raise NotImplementedError

    def progress(self, text: str) -> Answer:
        """A line that the user sees during a wait."""
        return None


class _Codex(Dialect):
    def deny(self, reason: str) -> Answer:
        return _specific("PreToolUse", permissionDecision="deny", permissionDecisionReason=reason)

    def context(self, event: Event, text: str) -> Answer:
        name = "SessionStart" if event.kind is Kind.START else "UserPromptSubmit"
        return _specific(name, additionalContext=text)


class _Claude(_Codex):
    def approved(self, event: Event, comment: str) -> Answer:
        return _specific("PreToolUse", additionalContext=comment) if comment else None


class _Gemini(Dialect):
    def no_opinion(self, event: Event) -> Answer:
        return {}

    def deny(self, reason: str) -> Answer:
        return {"decision": "deny", "reason": reason}

    def context(self, event: Event, text: str) -> Answer:
        return _specific(
            "SessionStart" if event.kind is Kind.START else "BeforeAgent", additionalContext=text
        )


class _Copilot(Dialect):
    def deny(self, reason: str) -> Answer:
        return {"permissionDecision": "deny", "permissionDecisionReason": reason}

    def context(self, event: Event, text: str) -> Answer:
        if event.prompt:
            return {"modifiedTransformedPrompt": f"{event.prompt}\n\n{text}"}
        return {"additionalContext": text}

    def progress(self, text: str) -> Answer:
        return {"type": "progress", "message": text}


class _Cursor(Dialect):
    def no_opinion(self, event: Event) -> Answer:
        # Cursor has no way to abstain: with `failClosed`, silence blocks.
        return {"permission": "allow"} if event.kind is Kind.COMMAND else {}

    def deny(self, reason: str) -> Answer:
        return {"permission": "deny", "user_message": reason, "agent_message": reason}

    def context(self, event: Event, text: str) -> Answer:
        return {"additional_context": text}


def _specific(event_name: str, **values: str) -> Answer:
    return {"hookSpecificOutput": {"hookEventName": event_name, **values}}


DIALECTS: dict[str, Dialect] = {
    "claude": _Claude(),
    "codex": _Codex(),
    "gemini": _Gemini(),
    "copilot": _Copilot(),
    "cursor": _Cursor(),
}

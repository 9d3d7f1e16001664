"""Actions that an agent has itself placed under a gate.

An agent may ask for approval under a gate that no rule raises for its action. From then on the guard holds
that action in that session, or a decline would stop nothing. This is kept in memory, so that an ordinary
call still reads no database.
"""

from interlock.app.requests import action_digest, whole_span
from interlock.model.findings import Finding
from interlock.model.gates import Tier
from interlock.model.prompts import ApprovalQuestion, Prompt
from interlock.model.requests import Action

_REASON = "the agent asks for approval under this gate"


def declared_finding(action: Action, gate: str, tier: Tier) -> Finding:
    return Finding(gate, tier, whole_span(action), _REASON, "")


def is_declared(finding: Finding) -> bool:
    return finding.reason == _REASON


class Declarations:
    def __init__(self) -> None:
        # By session, action and gate: the deadline of the last prompt that declared it.
        self._deadlines: dict[str, dict[str, dict[str, float]]] = {}

    def note(self, prompt: Prompt) -> None:
        if not prompt.declared_action:
            return
        assert isinstance(prompt.question, ApprovalQuestion)
        gates = self._deadlines.setdefault(prompt.session_id, {}).setdefault(prompt.declared_action, {})
        for finding in filter(is_declared, prompt.question.findings):
            gates[finding.gate] = max(prompt.deadline, gates.get(finding.gate, 0))

    def gates_for(self, session_id: str, action: Action) -> tuple[str, ...]:
        actions = self._deadlines.get(session_id)
        if not actions:
            return ()
        return tuple(actions.get(action_digest(action), ()))

    def forget(self, before: float) -> None:
        """Forget the actions whose last prompts were due before this time."""
        for session_id, actions in list(self._deadlines.items()):
            for action, gates in list(actions.items()):
                if max(gates.values(), default=0) < before:
                    del actions[action]
            if not actions:
                del self._deadlines[session_id]

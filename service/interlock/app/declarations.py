"""Actions that an agent has itself placed under a gate.

An agent may ask for approval under a gate that no rule raises for its action. From then on the guard holds
that action in that session, or a decline would stop nothing. This is kept in memory, so that an ordinary
call still reads no database.
"""

from typing import NamedTuple

from interlock.app.requests import action_digest, whole_span
from interlock.model.findings import Finding
from interlock.model.gates import Tier
from interlock.model.prompts import ApprovalQuestion, Prompt, PromptState
from interlock.model.requests import Action

_REASON = "the agent asks for approval under this gate"


def declared_finding(action: Action, gate: str, tier: Tier) -> Finding:
    return Finding(gate, tier, whole_span(action), _REASON, "")


def is_declared(finding: Finding) -> bool:
    return finding.reason == _REASON


class Declaration(NamedTuple):
    """What the last prompt to declare a gate for an action came to."""

    gate: str
    deadline: float
    is_approved: bool


class Declarations:
    def __init__(self) -> None:
        # By session, action and gate.
        self._declared: dict[str, dict[str, dict[str, Declaration]]] = {}

    def note(self, prompt: Prompt) -> None:
        """Take in a prompt. Prompts must come in the order of their versions."""
        if not prompt.declared_action:
            return
        assert isinstance(prompt.question, ApprovalQuestion)
        gates = self._declared.setdefault(prompt.session_id, {}).setdefault(prompt.declared_action, {})
        for finding in filter(is_declared, prompt.question.findings):
            gates[finding.gate] = Declaration(
                finding.gate, prompt.deadline, prompt.state is PromptState.APPROVED
            )

    def of(self, session_id: str, action: Action) -> tuple[Declaration, ...]:
        actions = self._declared.get(session_id)
        if not actions:
            return ()
        return tuple(actions.get(action_digest(action), {}).values())

    def forget(self, before: float) -> None:
        """Forget the actions whose last prompts were due before this time."""
        for session_id, actions in list(self._declared.items()):
            for action, gates in list(actions.items()):
                if all(declaration.deadline < before for declaration in gates.values()):
                    del actions[action]
            if not actions:
                del self._declared[session_id]

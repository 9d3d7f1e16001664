"""An attempt to make a call, and what it takes for an earlier prompt to cover it."""

from dataclasses import dataclass

from interlock.app.credentials import Principal
from interlock.app.declarations import is_declared
from interlock.app.describing import CallDescription
from interlock.app.entries import Subject
from interlock.model import approvers, fields
from interlock.model.gates import Tier
from interlock.model.prompts import ApprovalQuestion, Prompt
from interlock.model.visible import abridged
from interlock.policy.policy import Policy
from interlock.policy.unsaved import UNSAVED_WORK

_LONGEST_LABEL = 1_000


@dataclass(frozen=True, slots=True, kw_only=True)
class Attempt:
    """A call that is not ordinary, as one policy sees it."""

    agent: Principal
    policy: Policy
    session_id: str
    call_id: str
    """A tool call id or a request id."""
    command_digest: str
    declared_action: str
    """The action's digest, if the agent has itself placed it under a gate."""
    call: CallDescription
    timeout: float
    wait_for_reviewer: bool

    @property
    def question(self) -> ApprovalQuestion:
        return self.call.question

    @property
    def label(self) -> str:
        """The masked call, cut to a length that suits a list."""
        return abridged(self.question.command, _LONGEST_LABEL)

    @property
    def receipt_key(self) -> str:
        """A tool call is the same only for the same action, folder and gates."""
        if not self.call_id:
            return ""
        gates = [(gate.id, gate.tier) for gate in self.question.gates]
        if len(gates) > 1:
            # A repeat of a gated call looks for its receipt before it finds that its snapshot fails.
            gates = [(gate_id, tier) for gate_id, tier in gates if gate_id != UNSAVED_WORK]
        return fields.digest("call", self.session_id, self.call_id, self.command_digest, gates)

    def gates(self, tier: Tier) -> list[str]:
        return [gate.id for gate in self.question.gates if gate.tier is tier]

    def subject(self, question: ApprovalQuestion, prompt_id: str = "") -> Subject:
        return Subject(
            question=question,
            asker=self.call.asker,
            session_id=self.session_id,
            tool_call_id=self.call_id,
            prompt_id=prompt_id,
        )

    def is_in_project_of(self, prompt: Prompt) -> bool:
        """A prompt whose request named no project is bound only to its action and folder."""
        if prompt.binding is None or not prompt.binding.names_project:
            return True
        return prompt.binding.root == self.call.binding.root

    def is_shown_by(self, prompt: Prompt) -> bool:
        """Whether the reviewer of a prompt for the same action saw every finding and all that is at stake."""
        assert isinstance(prompt.question, ApprovalQuestion)
        if prompt.binding is None:
            # An earlier release asked it, in other words and with no record of what was at stake.
            return {gate.id for gate in self.question.gates} <= {gate.id for gate in prompt.question.gates}
        shown = {(finding.gate, finding.reason) for finding in prompt.question.findings}
        shown_gates = {gate.id for gate in prompt.question.gates}
        shows_findings = all(
            finding.gate in shown_gates if is_declared(finding) else (finding.gate, finding.reason) in shown
            for finding in self.question.findings
        )
        return shows_findings and _is_no_more(self.call.binding.exposure, than=prompt.binding.exposure)

    def has_enough_approvals_in(self, approval: Prompt) -> bool:
        """The policy may have come to ask for more, or other, approvers since the answer."""
        return not approvers.lacking_approvals(self.question.gates, self.agent.owner, approval.approvals)


def _is_no_more(exposure: frozenset[str] | None, than: frozenset[str] | None) -> bool:
    """A reviewer who was told nothing of the disk approved the act, whatever it would lose."""
    return exposure is None or than is None or exposure <= than

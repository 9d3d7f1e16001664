"""Who may approve a call, and when enough people have."""

from collections.abc import Iterable, Sequence

import msgspec

from interlock.model.gates import Gate, Tier


class Reviewer(msgspec.Struct, frozen=True):
    """A human, as the rules of a gate see them."""

    name: str
    """The name of their credential."""
    groups: tuple[str, ...] = ()
    owner: str = ""
    """The person whom the credential belongs to, if that is not `name`."""
    token_mark: str = ""
    """The start of their token's digest. One token may go by two names."""

    def is_called(self, person: str) -> bool:
        return person.casefold() == (self.owner or self.name).casefold()

    def is_among(self, others: Iterable["Reviewer"]) -> bool:
        return any(
            other.is_called(self.owner or self.name)
            or (self.token_mark and self.token_mark == other.token_mark)
            for other in others
        )

    def is_approver_of(self, gate: Gate) -> bool:
        return not gate.approvers or any(group in gate.approvers for group in self.groups)


def why_not_answer(gates: Sequence[Gate], reviewer: Reviewer) -> str:
    """Why a reviewer has no say in a call, or nothing if they have.

    If any of the call's gates names approvers, the reviewer must be among those of one such gate.
    """
    restricted = [gate for gate in _hard(gates) if gate.approvers]
    if not restricted or any(reviewer.is_approver_of(gate) for gate in restricted):
        return ""
    return _only_for_approvers(restricted[0])


def why_not_approve(
    gates: Sequence[Gate], reviewer: Reviewer, agent_owner: str, approvals: Sequence[Reviewer]
) -> str:
    """Why a reviewer cannot add to the `approvals` that a call has, or nothing if they can."""
    if problem := why_not_answer(gates, reviewer):
        return problem
    for gate in _hard(gates):
        if not gate.self_approval and reviewer.is_called(agent_owner):
            return f"gate `{gate.id}` does not let you approve a call of your own agent; someone else must"
    if reviewer.is_among(approvals):
        return "you have already approved this; it now needs someone else"
    waiting = lacking_approvals(gates, agent_owner, approvals)
    if waiting and not any(reviewer.is_approver_of(gate) for gate in waiting):
        return _only_for_approvers(waiting[0])
    return ""


def lacking_approvals(gates: Sequence[Gate], agent_owner: str, approvals: Sequence[Reviewer]) -> list[Gate]:
    """The hard gates that too few of their approvers have approved."""

    def counts_for(gate: Gate, reviewer: Reviewer) -> bool:
        return reviewer.is_approver_of(gate) and (gate.self_approval or not reviewer.is_called(agent_owner))

    return [
        gate
        for gate in _hard(gates)
        if sum(counts_for(gate, reviewer) for reviewer in approvals) < gate.approvals
    ]


def _hard(gates: Sequence[Gate]) -> list[Gate]:
    return [gate for gate in gates if gate.tier is Tier.HARD]


def _only_for_approvers(gate: Gate) -> str:
    groups = " or ".join(f"`{group}`" for group in gate.approvers)
    return f"gate `{gate.id}` needs a member of the group {groups}"

"""Looking up the gate that a request names."""

from collections.abc import Mapping

from interlock.model.errors import InterlockError, Reason
from interlock.model.fields import MAX_NAME, optional
from interlock.model.gates import QUALIFIED_GATE_ID, Gate, Tier
from interlock.model.prompts import Asker
from interlock.model.requests import Command, Request
from interlock.model.visible import abridged
from interlock.policy.policy import Policy
from interlock.present.quoting import quoted

_LONGEST_GATE_LIST = 1_500
"""With the rest of its message, this fits in a gRPC status."""
_WAY_FORWARD = {
    Tier.HARD: "it needs a human: call RequestApproval with the command and your reason",
    Tier.SOFT: "it needs no approval: call RecordDeparture",
    Tier.DENY: "nothing passes it: take another way",
    Tier.OFF: "nothing is needed to pass it",
}


def policy_for(policy: Policy, asker: Asker) -> Policy:
    """The policy with the sections applied that reach this asker, whatever their call."""
    if not policy.sections:
        return policy
    return policy.for_request(
        Request(Command(""), project=asker.project, requester=asker.requester, groups=asker.groups)
    )


def gate_of_tier(gates: Mapping[str, Gate], name: str, tier: Tier) -> Gate:
    """Look up `name`, which may carry a qualifier, and insist on its tier."""
    match = QUALIFIED_GATE_ID.fullmatch(optional("gate", name, MAX_NAME))
    gate = gates.get(match["id"]) if match else None
    if gate is None and name.partition(":")[0] in gates:
        raise InterlockError(
            Reason.UNKNOWN_GATE,
            f"the qualifier of gate {quoted(name)} is blank or has a space; mend it, or drop the colon",
        )
    if gate is None:
        known = ", ".join(gate.id for gate in gates.values() if gate.tier is tier)
        problem = f"unknown gate {quoted(name)}" if name else "`gate` is blank"
        raise InterlockError(
            Reason.UNKNOWN_GATE if name else Reason.INVALID_FIELD,
            f"{problem}; name one of the {tier} gates: {abridged(known, _LONGEST_GATE_LIST)}",
        )
    if gate.tier is not tier:
        message = f"gate `{gate.id}` is {gate.tier}, not {tier}; {_WAY_FORWARD[gate.tier]}"
        raise InterlockError(Reason.WRONG_TIER, message)
    return gate

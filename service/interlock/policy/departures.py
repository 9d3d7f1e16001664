"""Departures: an agent's reasoned choices to act against soft defaults."""

from collections.abc import Mapping, Sequence

import msgspec

from interlock.policy import fields
from interlock.policy.decisions import Approver, Decision, DecisionKind, Scope
from interlock.policy.gates import Gate, Tier
from interlock.policy.masking import mask


class DepartureRequest(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    session_id: str
    gate: str
    chosen: str
    why: str
    cost_if_wrong: str
    scope: Scope | None
    revisit_when: str = ""
    request_id: str = ""
    tool_call_id: str = ""


def departure_entry(
    request: DepartureRequest, gates: Mapping[str, Gate], revision: str, actor: str
) -> Decision:
    """Check a request, and make the log entry that would record it."""
    gate = fields.gate_of_tier(gates, request.gate, Tier.SOFT)
    if request.scope is None:
        raise fields.invalid("`scope` is unset; choose once, slice or session")
    fields.optional("request_id", request.request_id, fields.MAX_CALL_ID)
    return Decision(
        kind=DecisionKind.DEPARTURE,
        session_id=fields.session_id(request.session_id),
        gate=request.gate,
        tier=gate.tier,
        default=gate.default,
        chosen=mask(fields.required("chosen", request.chosen)),
        why=mask(fields.required("why", request.why)),
        cost_if_wrong=mask(fields.required("cost_if_wrong", request.cost_if_wrong)),
        approver=Approver.AGENT,
        actor=actor,
        scope=request.scope,
        tool_call_id=fields.optional("tool_call_id", request.tool_call_id, fields.MAX_CALL_ID),
        revisit_when=mask(fields.optional("revisit_when", request.revisit_when)),
        policy_revision=revision,
    )


def covering(departures: Sequence[Decision]) -> Decision | None:
    """Which of a gate's open departures, oldest first, to use. A wider one spares those for one use."""
    wider = (departure for departure in departures if departure.scope is not Scope.ONCE)
    return next(wider, departures[0] if departures else None)


def size(departure: Decision) -> int:
    """About how many bytes an open departure adds to its session."""
    text = (departure.session_id, departure.gate, departure.default, departure.slice, departure.tool_call_id)
    reasons = (departure.chosen, departure.why, departure.cost_if_wrong, departure.revisit_when)
    return len("".join(text + reasons).encode()) + 64

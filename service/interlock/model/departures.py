"""Departures: an agent's reasoned choices to act against soft defaults."""

from collections.abc import Sequence

import msgspec

from interlock.model import fields
from interlock.model.decisions import Decision
from interlock.model.grants import Scope

KEY_LENGTH = 32
"""How much of a digest is kept to know a request again."""
_FIXED_BYTES = 64
"""What a departure's numbers and field tags take in a message."""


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
    project: str = ""
    agent: str = ""

    def fingerprint(self) -> str:
        """Tells a repeat of this request from another that has its id. Its form is stored."""
        content = msgspec.structs.asdict(self)
        del content["project"], content["agent"]
        return fields.digest(content)[:KEY_LENGTH]


def covering(departures: Sequence[Decision]) -> Decision | None:
    """Which of a gate's open departures, oldest first, to use. A wider one spares those for one use."""
    wider = (departure for departure in departures if departure.scope is not Scope.ONCE)
    return next(wider, departures[0] if departures else None)


def size(departure: Decision) -> int:
    """About how many bytes an open departure adds to its session."""
    text = (departure.session_id, departure.gate, departure.default, departure.slice, departure.tool_call_id)
    reasons = (departure.chosen, departure.why, departure.cost_if_wrong, departure.revisit_when)
    return len("".join(text + reasons).encode()) + _FIXED_BYTES

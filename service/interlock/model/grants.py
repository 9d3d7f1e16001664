"""Grants: leave to pass a gate. An approval and a departure are both grants."""

from enum import StrEnum

import msgspec

_HOUR = 3_600
CLOCK_SKEW_SECONDS = 2
"""How far apart the clocks of two replicas may be."""


class Scope(StrEnum):
    """How far a grant reaches."""

    ONCE = "once"
    SLICE = "slice"
    SESSION = "session"
    PROJECT = "project"


class ApprovalScope(StrEnum):
    """The scopes that a reviewer can choose. The two wider ones make a standing approval."""

    ONCE = "once"
    SESSION = "session"
    PROJECT = "project"


STANDING_SECONDS = {ApprovalScope.SESSION: 12 * _HOUR, ApprovalScope.PROJECT: 30 * 24 * _HOUR}
"""How long a standing approval lasts."""


class GrantState(StrEnum):
    OPEN = "open"
    USED = "used"
    """It was for one use."""
    LAPSED = "lapsed"
    REVOKED = "revoked"
    ENDED = "ended"
    """A departure that ended before the reason was kept."""


class Grant(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    """What can change about a grant. What it covers, and for whom, is in its log entry."""

    position: int
    """The place in the log of the first entry that recorded it."""
    scope: Scope
    granted_at: float
    expires_at: float | None = None
    """None for a departure, which no clock ends."""
    state: GrantState = GrantState.OPEN
    """As it was last stored. `state_at` also looks at the time."""
    uses: int = 0

    def state_at(self, now: float) -> GrantState:
        if self.state is not GrantState.OPEN or self.expires_at is None:
            return self.state
        # A clock that reads earlier than the grant was set back, so the grant's age is not known.
        clock_was_set_back = now < self.granted_at - CLOCK_SKEW_SECONDS
        if now >= self.expires_at or clock_was_set_back:
            return GrantState.LAPSED
        return GrantState.OPEN

    def is_usable(self, now: float) -> bool:
        return self.state_at(now) is GrantState.OPEN


class StandingApproval(msgspec.Struct, frozen=True, kw_only=True):
    """A standing approval, as it is listed."""

    prompt_id: str
    scope: ApprovalScope
    covers: str
    """In words."""
    session_id: str
    project: str
    agent: str
    requester: str
    reviewer: str
    granted_at: float
    expires_at: float
    uses: int

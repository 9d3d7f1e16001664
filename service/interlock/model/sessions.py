"""A session: one conversation of an agent."""

from enum import StrEnum

import msgspec


class Phase(StrEnum):
    INTAKE = "intake"
    PLANNING = "planning"
    IMPLEMENTING = "implementing"
    REVIEWING = "reviewing"
    DELIVERING = "delivering"
    IDLE = "idle"


class Sizing(StrEnum):
    FIX = "fix"
    CHANGE = "change"
    CAPABILITY = "capability"
    PRODUCT = "product"


class JevStatus(StrEnum):
    ONLINE = "online"
    OFFLINE = "offline"
    UNKNOWN = "unknown"


class Session(msgspec.Struct, frozen=True, gc=False):
    id: str
    owner: str
    """The name of the agent credential that opened it."""
    opened_at: float
    phase: Phase = Phase.IDLE
    sizing: Sizing | None = None
    active_slice: str = ""
    jev_status: JevStatus = JevStatus.UNKNOWN
    last_push_at: float | None = None
    departure_bytes: int = 0
    """The size of its open departures."""
    agent: str = ""
    """The product that holds it. Like the project and branch, it is the last that was reported."""
    project: str = ""
    branch: str = ""
    last_active_at: float = 0
    """When it last did something that is stored."""

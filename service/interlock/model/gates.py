"""Gates: the defaults that agents are held to, and what it takes to pass each."""

import re
from dataclasses import dataclass
from enum import StrEnum

GATE_ID = re.compile(r"[a-z][a-z0-9-]*(?:\.[a-z0-9-]+)+")
QUALIFIED_GATE_ID = re.compile(rf"(?P<id>{GATE_ID.pattern})(?::\S+)?")


class Tier(StrEnum):
    HARD = "hard"
    """A human approves each use."""
    SOFT = "soft"
    """The agent records a departure."""
    DENY = "deny"
    OFF = "off"


@dataclass(frozen=True, slots=True)
class Gate:
    id: str
    tier: Tier
    default: str
    """The default in words, such as "never force-push"."""

"""Gates: the defaults that agents are held to, and what it takes to pass each."""

import re
from dataclasses import dataclass
from enum import StrEnum

GATE_ID = re.compile(r"[a-z][a-z0-9-]*(?:\.[a-z0-9-]+)+")
QUALIFIED_GATE_ID = re.compile(rf"(?P<id>{GATE_ID.pattern})(?::\S+)?")

TAMPER = "interlock.tamper"
"""The gate that guards Interlock itself. It always denies."""


class Tier(StrEnum):
    HARD = "hard"
    """A human approves each use."""
    SOFT = "soft"
    """The agent records a departure."""
    DENY = "deny"
    OFF = "off"

    def is_stricter_than(self, other: "Tier") -> bool:
        return _MILDEST_FIRST.index(self) > _MILDEST_FIRST.index(other)


_MILDEST_FIRST = (Tier.OFF, Tier.SOFT, Tier.HARD, Tier.DENY)


@dataclass(frozen=True, slots=True)
class Gate:
    id: str
    tier: Tier
    default: str
    """The default in words, such as "never force-push"."""
    approvers: tuple[str, ...] = ()
    """The groups whose members may approve. If there are none, any reviewer may."""
    approvals: int = 1
    """How many different reviewers must approve."""
    self_approval: bool = True
    """Whether the owner of the agent that asks may approve."""
    standing: bool = True
    """Whether an approval may cover more than one use."""
    watch: bool = False
    """Whether a call passes anyway, and the log records what would have happened."""
    layer: str = ""
    """The file or section of the policy that set the tier. It is empty for a built-in tier."""

"""The parts of a policy that are not about commands."""

from enum import StrEnum
from typing import Annotated

import msgspec

Seconds = Annotated[float, msgspec.Meta(gt=0, le=10 * 365 * 86_400)]
Name = Annotated[str, msgspec.Meta(pattern=r"^[^\s\x00-][^\s\x00]*\Z")]


class Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A table of the policy file."""


class Timeouts(Table, frozen=True):
    prompt_seconds: Seconds = 15 * 60
    """How long a prompt stays open when its request names no timeout."""
    approval_seconds: Seconds = 15 * 60
    """How long an unused approval lasts."""
    retention_seconds: Seconds = 7 * 86_400
    """How long a finished prompt is kept."""


class DiskSettings(Table, frozen=True):
    clear: bool = True
    """Whether a gated act passes when the disk shows that it loses nothing."""


class Thinking(StrEnum):
    OFF = "off"
    MINIMAL = "minimal"
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    XHIGH = "xhigh"
    MAX = "max"


class Model(Table, frozen=True):
    provider: Name
    model: Name
    thinking: Thinking


class RunSettings(Table, frozen=True):
    """The session id prefix and each tier's model, for run args."""

    prefix: Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*\Z")] = "diablo"
    architect: Model = Model("9router", "kr/claude-opus-4.8", Thinking.HIGH)
    planner: Model = Model("9router", "kr/claude-opus-4.8", Thinking.MEDIUM)
    worker: Model = Model("9router", "kr/claude-sonnet-4.5", Thinking.MEDIUM)
    verifier: Model = Model("9router", "kr/claude-sonnet-4.5", Thinking.MEDIUM)

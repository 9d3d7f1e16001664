"""What an agent tells its hook, and what the hook answers, in a form that is the same for every agent."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from interlock.model import fields
from interlock.model.requests import Request
from interlock_hook import BLOCK

Payload = Mapping[str, Any]
"""An event, or a part of one, as the agent wrote it."""
Variables = Mapping[str, str]
"""The few environment variables that the hook passes on."""


class EventKind(Enum):
    CALL = auto()
    """A tool is about to run."""
    START = auto()
    PROMPT = auto()
    """The user has typed something."""
    END = auto()
    OTHER = auto()


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    kind: EventKind
    payload: Payload
    session_id: str
    cwd: str
    """The session's current folder. A call may name another."""
    project: str
    home: str
    request: Request | None
    """It is set for a call, and for nothing else."""
    call_id: str


@dataclass(frozen=True, slots=True)
class Reply:
    """What the hook prints, and how it exits."""

    output: Mapping[str, object] | None = None
    """JSON for standard output."""
    error: str = ""
    """Text for standard error."""
    status: int = 0


SILENCE = Reply()


def blocked(reason: str) -> Reply:
    """The refusal that nearly every agent understands."""
    return Reply(error=reason, status=BLOCK)


def json_object(value: object, what: str) -> Payload:
    """`value`, which may still be JSON text, as an object."""
    if isinstance(value, str | bytes):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            raise fields.invalid(f"{what} is not JSON") from None
    if not isinstance(value, dict):
        raise fields.invalid(f"{what} is not a JSON object")
    return value


def text_in(payload: Payload, *names: str) -> str:
    """The first of these fields that is not blank."""
    for name in names:
        value = payload.get(name)
        if isinstance(value, str):
            if value.strip():
                return value
        elif value is not None:
            raise fields.invalid(f"the event's `{name}` is not text")
    return ""


def within(value: object, *keys: str) -> Any:
    """What nested objects hold under these keys, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def objects_in(value: object) -> list[Payload]:
    """The objects in what should be a list of them."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []

"""What the hook must work out for itself when no server answers."""

import json

from interlock import agents
from interlock.agents.agent import Agent
from interlock.agents.events import EventKind, Reply, json_object
from interlock.model.errors import InterlockError
from interlock_hook import Outcome

NO_DECISION = "Interlock gave no decision, so the call is blocked"


def starts_session(agent_name: str, event: bytes) -> bool:
    return _sender_and_kind(agent_name, event)[1] is EventKind.START


def without_decision(agent_name: str, event: bytes, reason: str) -> Outcome:
    """Stop a call, but never the user's prompt."""
    sender, kind = _sender_and_kind(agent_name, event)
    if kind is EventKind.CALL:
        reply = sender.undecided(f"{NO_DECISION}: {reason}")
    else:
        reply = Reply(error=f"Interlock: {reason}")
    output = "" if reply.output is None else f"{json.dumps(reply.output)}\n"
    error = f"{reply.error}\n" if reply.error else ""
    return reply.status, output.encode(), error.encode(errors="replace")


def _sender_and_kind(agent_name: str, event: bytes) -> tuple[Agent, EventKind]:
    owner = agents.named(agent_name) if agent_name in agents.NAMES else Agent()
    try:
        payload = json_object(event, "the event")
    except InterlockError:
        return owner, EventKind.CALL
    sender = agents.sender_of(payload, owner)
    return sender, sender.kind_of(payload)

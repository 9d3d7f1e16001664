"""Everything between a coding agent and the server. Only `supported` knows one agent from another."""

import importlib
import pkgutil
from functools import cache
from typing import TYPE_CHECKING

from interlock.agents import supported

if TYPE_CHECKING:
    from interlock.agents.agent import Agent
    from interlock.agents.events import Payload

NAMES = tuple(module.name for module in pkgutil.iter_modules(supported.__path__))


@cache
def named(name: str) -> "Agent":
    """`name` must be one of `NAMES`."""
    agent: Agent = importlib.import_module(f"{supported.__name__}.{name}").AGENT
    return agent


@cache
def every_agent() -> tuple["Agent", ...]:
    return tuple(map(named, NAMES))


def sender_of(payload: "Payload", owner: "Agent") -> "Agent":
    """The agent that sent an event through an entry in `owner`'s settings. Some load others' hooks."""
    for agent in every_agent():
        if guest := agent.as_guest(owner.name, payload):
            return guest
    return owner

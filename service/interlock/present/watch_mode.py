"""Telling a reviewer that watch mode is on."""

from interlock.model.gates import Tier
from interlock.policy.policy import Policy

_NEVER_WATCHED = "interlock.tamper"
_MOST_GATES_NAMED = 4


def watch_notice(policy: Policy) -> str:
    """It is empty if no gate is in watch mode."""
    watched = sorted(policy.watched_gates)
    if not watched:
        return ""
    in_use = {gate.id for gate in policy.gates.values() if gate.tier is not Tier.OFF} - {_NEVER_WATCHED}
    if in_use <= set(watched):
        return "Watch mode is on. Calls that would be stopped go ahead, and are only logged."
    names = ", ".join(watched[:_MOST_GATES_NAMED])
    if len(watched) > _MOST_GATES_NAMED:
        names += f" and {len(watched) - _MOST_GATES_NAMED} more gates"
    return f"Watch mode is on for {names}. Such calls go ahead, and are only logged."

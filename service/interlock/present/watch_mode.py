"""Telling a reviewer that watch mode is on."""

from interlock.model.gates import Tier
from interlock.policy.policy import Policy

_NEVER_WATCHED = "interlock.tamper"
_MOST_GATES_NAMED = 4


def watch_notice(policy: Policy) -> str:
    """It is empty if no gate is in watch mode."""
    watched = set(policy.watched_gates)
    if not watched:
        return ""
    in_use = {gate.id for gate in policy.gates.values() if gate.tier is not Tier.OFF} - {_NEVER_WATCHED}
    gates = "every gate" if in_use <= watched else _named(sorted(watched))
    is_everywhere = all(gate in policy.gates and policy.gates[gate].watch for gate in watched)
    where = "" if is_everywhere else ", in parts of the policy"
    return f"Watch mode is on for {gates}{where}. Such calls are not stopped, only logged."


def _named(gates: list[str]) -> str:
    names = ", ".join(gates[:_MOST_GATES_NAMED])
    unnamed = len(gates) - _MOST_GATES_NAMED
    return f"{names} and {unnamed} more" if unnamed > 0 else names

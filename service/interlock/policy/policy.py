"""A whole policy."""

from collections.abc import Mapping
from dataclasses import dataclass

from interlock.model.gates import QUALIFIED_GATE_ID, Gate
from interlock.policy.rule_set import RuleSet
from interlock.policy.settings import DiskSettings, RunSettings, Timeouts


@dataclass(frozen=True, slots=True)
class Policy:
    revision: str
    """A digest of all that the policy says, built-in packs included."""
    gates: Mapping[str, Gate]
    rules: RuleSet
    timeouts: Timeouts
    run: RunSettings
    disk: DiskSettings
    source: tuple[str, tuple[str, ...]]
    """The text and protected paths from which `load_policy` builds the same policy again."""

    def gate(self, gate_id: str) -> Gate | None:
        """The gate that `gate_id` names, whatever its qualifier."""
        found = QUALIFIED_GATE_ID.fullmatch(gate_id)
        return self.gates.get(found["id"]) if found else None

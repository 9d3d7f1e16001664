"""A whole policy, and the classification of commands under it."""

from collections.abc import Mapping
from dataclasses import dataclass

from interlock.policy.gates import QUALIFIED_GATE_ID, Gate, Tier
from interlock.policy.settings import RunSettings, Timeouts
from interlock.policy.verdicts import ORDINARY, Classification, Finding
from interlock.rules.engine import RuleSet
from interlock.rules.git.reading import Aliases
from interlock.rules.screen import may_use_git_alias


@dataclass(frozen=True, slots=True)
class Policy:
    revision: str
    """A digest of all that the policy says, built-in packs included."""
    gates: Mapping[str, Gate]
    rules: RuleSet
    timeouts: Timeouts
    run: RunSettings
    source: tuple[str, tuple[str, ...]]
    """The text and protected paths from which `load_policy` builds the same policy again."""

    def gate(self, gate_id: str) -> Gate | None:
        """The gate that `gate_id` names, whatever its qualifier."""
        found = QUALIFIED_GATE_ID.fullmatch(gate_id)
        return self.gates.get(found["id"]) if found else None

    def classify(
        self, command: str, cwd: str = "", aliases: Aliases | None = None, *, quick: bool = False
    ) -> Classification:
        """What `command` needs, when run in `cwd` with these git aliases.

        It never raises, except that with `quick` it raises `NotQuickError` rather than take long.
        """
        if not aliases and self.rules.screen.is_ordinary(command, cwd):
            return ORDINARY
        return self.read(command, cwd, aliases, quick=quick)

    def read(
        self, command: str, cwd: str, aliases: Aliases | None = None, *, quick: bool = False
    ) -> Classification:
        """`classify`, without first trying the screen."""
        findings = [
            Finding(match.gate, tier, match.span, match.reason, match.alternative)
            for match in self.rules.matches(command, cwd, aliases, quick)
            if (tier := self.gates[match.gate].tier) is not Tier.OFF
        ]
        return Classification.of(findings) if findings else ORDINARY

    def alias_folders(self, command: str, cwd: str, *, quick: bool = False) -> set[str]:
        """The folders whose git aliases could change how `command` classifies. Nearly always none."""
        return self.rules.alias_folders(command, cwd, quick) if may_use_git_alias(command) else set()

"""One reason why a call is stopped."""

from dataclasses import dataclass

from interlock.model.effects import ScriptLine
from interlock.model.gates import Tier
from interlock.model.text import Span

UNREADABLE = "shell.unreadable"
"""The gate for text that cannot be read."""


@dataclass(frozen=True, slots=True)
class Finding:
    gate: str
    tier: Tier
    span: Span
    """The words that raise the gate, as a slice of the command. It is empty for most tool calls."""
    reason: str
    alternative: str
    """A safer command, with placeholders in capitals."""
    script: ScriptLine | None = None
    """The line that raises the gate, if that is in a script on disk. `span` is then the words that run it."""
    layer: str = ""
    """The part of a layered policy that set the tier. It is empty for a built-in tier."""
    act: str = ""
    """The program, subcommand, options and resolved targets, which a standing approval would cover.

    It is empty where no standing approval may be offered, as for a target that is not known.
    """

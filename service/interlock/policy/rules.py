"""Rules and exceptions, as a policy file writes them, and what matching one yields."""

from typing import Annotated

import msgspec

Prose = Annotated[str, msgspec.Meta(pattern=r"\S", max_length=500)]
Names = str | tuple[str, ...]

UNKNOWN_PROGRAM = "?"
"""What a rule calls a program whose name the command does not reveal."""


def listed(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else names


class Entry(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """What rules and exceptions share. A pattern is a glob, with `|` between alternatives."""

    gate: str
    program: Names = ()
    subcommand: Names = ()
    """The leading operands, as patterns between spaces, where `**` is any number of words."""
    options: tuple[str, ...] = ()
    """Each must be given, as in `-f|--force` or `--method=DELETE`."""
    operands: tuple[str, ...] = ()
    matches: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    """Commands that this must match."""
    ignores: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    """Commands that this must not match."""


class Rule(Entry, frozen=True, kw_only=True):
    """Raises its gate when all that it asks for holds. One operand must match one of `operands`."""

    unless: tuple[str, ...] = ()
    """None of these options may be given."""
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    """Paths, of which the program must print or upload one; or change or remove one."""
    check: str = ""
    reason: Prose
    """`{}` stands for the word that raised the gate."""
    alternative: Prose | dict[str, Prose]
    """One command, or several by subcommand or program, of which the first serves for any other."""

    def alternatives(self) -> dict[str, str]:
        return {"": self.alternative} if isinstance(self.alternative, str) else self.alternative


class Exemption(Entry, frozen=True, kw_only=True):
    """Lifts its gate from an invocation that it describes in full.

    `operands` go by position and the last may repeat. No option may be given but those named.
    """

    optional: tuple[str, ...] = ()

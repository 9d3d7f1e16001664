"""Rules and exceptions, as a policy file writes them."""

from typing import Annotated, Any

import msgspec

from interlock.policy.settings import Table

Prose = Annotated[str, msgspec.Meta(pattern=r"\S", max_length=500)]
Names = str | tuple[str, ...]
Example = str | dict[str, Any]
"""A command or, for a pattern that names a tool, a table of that tool's arguments."""

UNKNOWN_PROGRAM = "?"
"""What a rule calls a program whose name the command does not reveal."""


def listed(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else names


class CallPattern(Table, frozen=True, kw_only=True):
    """What rules and exceptions share. Each name is a glob, with `|` between alternatives."""

    gate: str
    program: Names = ()
    subcommand: Names = ()
    """The leading operands, as globs between spaces, where `**` is any number of words."""
    options: tuple[str, ...] = ()
    """Each must be given, as in `-f|--force` or `--method=DELETE`."""
    operands: tuple[str, ...] = ()
    tool: Names = ()
    """The tools that it describes, in place of a program."""
    when: str = ""
    """A condition on a tool's `input`, in CEL."""
    matches: Annotated[tuple[Example, ...], msgspec.Meta(min_length=1)]
    """Calls that this must match."""
    ignores: Annotated[tuple[Example, ...], msgspec.Meta(min_length=1)]
    """Calls that this must not match."""


class Rule(CallPattern, frozen=True, kw_only=True):
    """Raises its gate when all that it asks for holds. One operand must match one of `operands`."""

    unless: tuple[str, ...] = ()
    """None of these options may be given."""
    unless_operands: tuple[str, ...] = ()
    """No operand may match one of these."""
    env: tuple[str, ...] = ()
    """Variables that the command itself must set for the program, as in `A|B` or `MODE=prod*`."""
    reads: tuple[str, ...] = ()
    """Paths, of which the call must print or upload one."""
    writes: tuple[str, ...] = ()
    """Paths, of which the call must change or remove one."""
    deletes: tuple[str, ...] = ()
    """Paths, of which the call must delete or overwrite one."""
    check: str = ""
    """The name of a built-in test that is code."""
    reason: Prose
    """`{}` stands for the word that raised the gate."""
    alternative: Prose | dict[str, Prose] = {}  # noqa: RUF012 - msgspec copies an empty default
    """One command, or several by subcommand or program, of which the first serves for any other."""

    def alternatives(self) -> dict[str, str]:
        if isinstance(self.alternative, str):
            return {"": self.alternative}
        return self.alternative or {"": ""}


class Exemption(CallPattern, frozen=True, kw_only=True):
    """An exception, which lifts its gate from a call that it describes in full.

    `operands` go by position and the last may repeat. No option may be given but those named.
    """

    optional: tuple[str, ...] = ()

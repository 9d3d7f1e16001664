"""Binding a command's arguments to its parameters, as PowerShell does."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from interlock.model.text import Span
from interlock.readers.powershell.values import FALSE, TRUE, Value, as_text, texts_of

COMMON = (
    "verbose|vb debug|db whatif|wi confirm|cf erroraction|ea= warningaction|wa= informationaction|infa="
    " progressaction|proga= errorvariable|ev= warningvariable|wv= informationvariable|iv= outvariable|ov="
    " outbuffer|ob= pipelinevariable|pv="
)


class Argument(NamedTuple):
    span: Span
    value: Value | None
    """None for a parameter with no value attached."""
    parameter: str = ""
    is_plain_list: bool = False
    """Whether it is written as `a,b`, which a program gets as one word."""


@dataclass(slots=True)
class Bound:
    named: dict[str, Argument] = field(default_factory=dict)
    rest: list[Argument] = field(default_factory=list)
    """The positional arguments that no parameter takes."""
    is_exact: bool = True
    """Whether every parameter was known."""

    def value(self, *names: str) -> Value:
        return tuple(item for name in names if name in self.named for item in self.named[name].value or ())

    def texts(self, *names: str) -> list[str]:
        return texts_of(self.value(*names))

    def text(self, name: str) -> str:
        return as_text(self.value(name))

    def may_be_on(self, switch: str) -> bool:
        return switch in self.named and self.value(switch) not in ((FALSE,), ("0",), ())

    def is_surely_on(self, switch: str) -> bool:
        return self.value(switch) in ((TRUE,), ("1",))


@dataclass(frozen=True)
class Parameters:
    """A table such as `path= literalpath|lp= recurse`, in which `=` marks one that takes a value."""

    table: str
    positions: str = ""
    """The parameters that take the positional arguments, in order."""

    @cached_property
    def _own(self) -> dict[str, str]:
        return _entries(self.table)

    def find(self, spelling: str) -> str | None:
        """The entry that a name, an alias or a unique prefix stands for. The command's own come first."""
        spelling = spelling.lower()
        if entry := self._own.get(spelling) or _COMMON_ENTRIES.get(spelling):
            return entry
        for entries in (self._own, _COMMON_ENTRIES):
            if candidates := {entry for name, entry in entries.items() if name.startswith(spelling)}:
                return candidates.pop() if len(candidates) == 1 else None
        return None

    def bind(self, arguments: list[Argument]) -> Bound:
        bound = Bound()
        positional = []
        remaining = iter(arguments)
        for argument in remaining:
            entry = self.find(argument.parameter) if argument.parameter else None
            if not argument.parameter:
                positional.append(argument)
            elif entry is None:
                bound.is_exact = False
            elif argument.value is not None:
                bound.named[entry.rstrip("=")] = argument
            elif entry.endswith("="):
                bound.named[entry.rstrip("=")] = next(remaining, argument)
            else:
                bound.named[entry] = argument._replace(value=(TRUE,))
        taken = {*bound.named, *(["path"] if "literalpath" in bound.named else [])}
        free = [name for name in self.positions.split() if name not in taken]
        bound.named.update(zip(free, positional, strict=False))
        bound.rest = positional[len(free) :]
        return bound


def _entries(table: str) -> dict[str, str]:
    """For each spelling, the parameter's main name, with `=` if it takes a value."""
    entries: dict[str, str] = {}
    for entry in table.split():
        names = entry.rstrip("=").split("|")
        entries |= dict.fromkeys(names, names[0] + "=" * entry.endswith("="))
    return entries


_COMMON_ENTRIES = _entries(COMMON)

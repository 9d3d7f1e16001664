"""One call of a cmdlet, and the table in which cmdlets are listed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from interlock.model.text import Arg, Span, arg
from interlock.readers.powershell.parameters import Bound, Parameters
from interlock.readers.powershell.syntax import Script
from interlock.readers.powershell.values import Item, Value
from interlock.readers.powershell.variables import Variables
from interlock.readers.windows.host import Host


class Runner(Protocol):
    """What a cmdlet may ask of the interpreter."""

    @property
    def host(self) -> Host: ...

    @property
    def variables(self) -> Variables: ...

    def run_block(self, block: Script, arguments: Value = (), current: Value | None = None) -> Value:
        """`current` is the value of `$_`."""

    def run_text(self, text: str, span: Span) -> Value: ...

    def run_program(self, argv: list[Arg], stdin: str | None = None, cwd: str = "") -> Value: ...

    def path(self, item: Item, span: Span, is_literal: bool = False) -> Arg | None:
        """The absolute path that a cmdlet makes of `item`, or None if that is not a file's."""


@dataclass(slots=True)
class Call:
    runner: Runner
    span: Span
    """Where the cmdlet is named."""
    bound: Bound
    piped: Value | None

    def launch(self, *words: str, stdin: str | None = None) -> Value:
        """Report the Unix command that does the same."""
        argv = [word if isinstance(word, Arg) else arg(word, self.span) for word in words]
        return self.runner.run_program(argv, stdin)

    def paths(self, *names: str, is_literal: bool = False) -> list[Arg]:
        given = (self.bound.named[name] for name in names if name in self.bound.named)
        found = (self.runner.path(item, each.span, is_literal) for each in given for item in each.value or ())
        return [path for path in found if path is not None]

    def targets(self) -> list[Arg]:
        """The paths that the cmdlet acts on: those that it is given, or else those that are piped in."""
        if "path" in self.bound.named or "literalpath" in self.bound.named:
            return self.paths("path") + self.paths("literalpath", is_literal=True)
        found = (self.runner.path(item, self.span) for item in self.piped or ())
        return [path for path in found if path is not None]

    def blocks(self) -> list[Script]:
        given = (*self.bound.named.values(), *self.bound.rest)
        return [item for each in given for item in each.value or () if isinstance(item, Script)]


class Cmdlet(NamedTuple):
    names: str
    """Its name and its aliases, in lower case."""
    parameters: Parameters
    follow: Callable[[Call], Value]

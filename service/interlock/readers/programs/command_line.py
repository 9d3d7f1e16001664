"""An invocation with its arguments parsed."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from interlock.model.effects import Run
from interlock.model.text import Arg
from interlock.readers.invocation import Invocation
from interlock.readers.programs.options import Options, Parsed


@dataclass(slots=True)
class CommandLine:
    program: str
    options: Options
    parsed: Parsed
    """For git, the first operand is the subcommand and the options are that subcommand's."""
    invocation: Invocation
    config: Mapping[str, list[Arg]] = field(default_factory=dict)
    """The git configuration that the command itself supplies, by key in lower case."""
    folder: str = "."
    """Where it acts, from the invocation's working folder."""

    def run(self) -> Run:
        invocation, parsed = self.invocation, self.parsed
        run = invocation.run()
        run.program = self.program
        run.cwd = invocation.path(self.folder)
        run.options = {name: parsed.values.get(name, []) for name in parsed.given}
        run.operands = parsed.operands
        run.config = self.config
        return run

"""How a program that runs another is described."""

from dataclasses import dataclass
from functools import cached_property

from interlock.readers.programs.options import Options

ALWAYS = "always"


@dataclass(frozen=True)
class Wrapper:
    """A string that lists options gives each by its last spelling in `table`, between spaces."""

    table: str = ""
    """Its options. One that is missing here is read both with a value and without."""
    skips: int | None = 0
    """How many operands precede the command. None if its operands are never the command."""
    marks: str = ""
    """Words such as `--`, after which the command stands. Its own options may stand anywhere before them."""
    script: str = ""
    """Options whose value is run as a shell script."""
    chdir: str = ""
    """Options whose value is the command's working folder."""
    env: str = ""
    """Options whose value is NAME=VALUE, or a NAME to unset."""
    inert: str = ""
    """Options with which it runs nothing."""
    shell: str = ""
    """Options with which, given no command, it starts a shell. `ALWAYS` needs none."""
    program: str = ""
    """The program that its command's words are passed to."""
    alias_of: str = ""
    """The program that it is another name for."""
    joins: bool = False
    """It hands its operands to a shell as one string."""
    each: bool = False
    """Each operand is a shell script."""
    assigns: bool = False
    """NAME=VALUE operands may precede the command."""
    names_package: bool = False
    """The command may start with a package's name and version, in place of its program's name."""
    is_remote: bool = False
    """The command runs on another host or in a container."""
    starts_container: bool = False
    """The operand that it skips is an image, from which it makes a new container."""
    is_awaited: bool = False
    """It succeeds only if its command has run and succeeded."""
    abbreviates: bool = False

    @cached_property
    def options(self) -> Options:
        return Options(self.table, exact="help version", abbreviates=self.abbreviates)

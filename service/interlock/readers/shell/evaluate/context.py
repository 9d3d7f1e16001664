"""The state in which a command is followed. Each part of the evaluation is handed it."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto

from msgspec import Struct, field

from interlock.model.detours import Detour
from interlock.model.effects import Run, ScriptLine, Step
from interlock.model.requests import Dialect
from interlock.model.text import UNKNOWN, Arg, Span
from interlock.readers.inspector import Inspector
from interlock.readers.invocation import Files, Invocation, Site
from interlock.readers.limits import Budget
from interlock.readers.shell.detours import MAX_DETOURS_REPORTED, detours_in, intended_folder
from interlock.readers.shell.evaluate.outcome import Outcome, Steps
from interlock.readers.shell.evaluate.repeats import Repeats
from interlock.readers.shell.parse import syntax
from interlock.readers.shell.scope import Choices, Key, Scope

_NO_STEP = Step()


class Definition(Struct):
    """A function, and where it was defined."""

    node: syntax.Function
    script: ScriptLine | None
    dialect: Dialect | None
    is_called: bool = False


class Call(Struct):
    """A function that is running."""

    definition: Definition
    arguments: tuple[str, ...]
    hidden: dict[Key, Choices]
    """What its arguments and local variables hide."""
    is_last: bool
    """Whether its arguments stand for those of all deeper calls of the same function."""


class FileRun(Struct, frozen=True):
    """A script on disk, with its arguments if they are spelled out."""

    path: str
    arguments: tuple[str, ...] | None


class Trap(Struct):
    text: Arg
    script: ScriptLine | None


class Jump(Enum):
    BREAK = auto()
    CONTINUE = auto()
    RETURN = auto()
    EXIT = auto()


class Landing(Struct):
    """Where one kind of jump ends, with the state that each such jump has brought."""

    jump: Jump
    base: Scope
    layers: list[Scope]
    outcomes: list[Outcome]


class Reading(Struct):
    """What all the parts of one reading share."""

    text: str
    inspector: Inspector
    budget: Budget
    run: Callable[[syntax.Node, Context], Outcome]
    """Follows a script. Functions, shells and substitutions get back to the interpreter through it."""
    number: int = 0
    """It tells the readings of one command apart."""
    files: Files = field(default_factory=dict)
    definitions: dict[str, Definition] = field(default_factory=dict)
    """Every function that has been met, by the number under which a scope holds it."""
    defined_names: set[str] = field(default_factory=set)
    """The names that are a function or an alias anywhere."""
    has_set_options: bool = False
    parsed_files: dict[tuple[str, str, Span, bool], syntax.Node] = field(default_factory=dict)
    """Each script on disk is parsed once for the words that run it, so that its repeats can be counted."""
    repeats: Repeats = field(default_factory=Repeats)
    has_detours: bool = False
    detour_count: int = 0
    """How many the steps have been given in all."""
    last_argv: list[Arg] = field(default_factory=list)
    step_count: int = 0
    malformed: list[Arg] = field(default_factory=list)
    zsh_may_differ: bool = False
    """Whether a command with no dialect, which is read as bash, may mean something else in zsh."""


class Context(Struct, frozen=True):
    """A part that needs another context makes a changed copy."""

    reading: Reading
    scope: Scope
    site: Site
    dialect: Dialect | None
    traps: list[Trap]
    """Those of the shell that is running."""
    after: Steps = frozenset()
    parents: Steps = frozenset()
    """The steps that launched this one."""
    stdin: str | None = None
    stdin_file: Arg | None = None
    """The file on disk that `<` opened, as an absolute path."""
    upstream: tuple[Arg, ...] = ()
    downstream: str = ""
    output_is_used: bool = False
    is_tested: bool = False
    """Whether the command's status is tested, as by `if` or `&&`, so that `set -e` does not apply."""
    decides_tests: bool = False
    """Whether `[ ]` and its like are worked out. If not, every branch counts."""
    script: ScriptLine | None = None
    """The line in hand, if it comes from the disk."""
    caller: ScriptLine | None = None
    """The line on disk that spells out the arguments of the function or script in hand."""
    running_files: tuple[FileRun, ...] = ()
    """The scripts on disk that lead here."""
    interpreted: Arg | None = None
    """The word of a command such as `./build.py`, while the interpreter of that script is followed."""
    forks: int = 0
    """How many of the programs that lead here had already started another."""
    calls: tuple[Call, ...] = ()
    landings: tuple[Landing, ...] = ()

    @property
    def is_zsh(self) -> bool:
        return self.dialect is Dialect.ZSH

    def note_zsh_may_differ(self) -> None:
        if self.dialect is None:
            self.reading.zsh_may_differ = True

    def count_repeat(self) -> None:
        """Too many repeats hold a command, and make a script on disk be followed more coarsely."""
        if self.script:
            self.reading.repeats.count()
        else:
            self.reading.budget.repeat()

    def next_step(self) -> Step:
        reading = self.reading
        reading.step_count += 1
        detours = self._detours() if reading.has_detours else ()
        is_remote = self.site.is_remote
        return Step(
            reading.step_count, self.after, self.script, is_remote, self.parents, detours, reading.number
        )

    def _detours(self) -> tuple[Detour, ...]:
        if self.reading.detour_count > MAX_DETOURS_REPORTED:
            return (Detour("", UNKNOWN, intended_folder(self.scope)),)
        detours = detours_in(self.scope, self.after)
        self.reading.detour_count += len(detours)
        return detours

    def invocation(self, program: str, argv: list[Arg]) -> Invocation:
        """The next step."""
        return self._invocation(program, argv, self.next_step())

    def view(self, argv: list[Arg]) -> Invocation:
        """An invocation that is no step. Through it a builtin resolves paths, and reads and writes files."""
        return self._invocation("", argv, _NO_STEP)

    def note(self, name: str, argv: list[Arg]) -> None:
        """Report a builtin or an assignment in the command's own text."""
        if not self.script:
            folder, *others = self.scope.choices("PWD")
            cwd = folder[0] if folder and not others else UNKNOWN
            self.reading.inspector.note(Run(name, argv, cwd, _NO_STEP, self.stdin))

    def _invocation(self, program: str, argv: list[Arg], step: Step) -> Invocation:
        return Invocation(
            program,
            argv,
            self.stdin,
            [*self.upstream],
            self.downstream,
            self.scope,
            self.reading.files,
            self.site,
            step,
            self.reading.inspector.ask,
        )

    def undecided(self, printed: str = "") -> Outcome:
        """The outcome of something that may succeed or fail, and is no step."""
        return Outcome(printed, self.after, self.after)

    def decided(self, succeeds: bool | None) -> Outcome:
        """The outcome of a test. None is one that cannot be worked out."""
        if succeeds is None or not self.decides_tests:
            return self.undecided()
        return Outcome("", self.after, None) if succeeds else Outcome("", None, self.after)

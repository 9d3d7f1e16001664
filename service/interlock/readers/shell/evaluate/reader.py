"""Reading a command, as bash, as zsh or as both."""

from collections.abc import Mapping
from functools import lru_cache

from interlock.model.paths import home_of, project_of
from interlock.model.requests import Command, Dialect, Request
from interlock.model.text import Arg, arg, has_glob, literal_arg
from interlock.readers.follower import Follower
from interlock.readers.inspector import Inspector
from interlock.readers.invocation import Site
from interlock.readers.limits import MAX_COMMAND_LENGTH, Budget, LimitError
from interlock.readers.shell.evaluate import commands, functions, interpreter, scripts
from interlock.readers.shell.evaluate.context import Context, Reading
from interlock.readers.shell.evaluate.programs import Launcher, is_modelled
from interlock.readers.shell.evaluate.shells import SHELLS, USUAL_VARIABLES
from interlock.readers.shell.parse.scanner import KEYWORDS
from interlock.readers.shell.parse.script import Script, parse_text
from interlock.readers.shell.parse.syntax import mark_end_of_shell
from interlock.readers.shell.scope import Choices, Key, Scope

__all__ = ["SHELLS", "SHELL_WORDS", "follower", "is_modelled", "read"]

SHELL_WORDS = KEYWORDS | commands.BUILTIN_NAMES
"""The words that bash or zsh itself acts on at the start of a command."""


def read(command: str, request: Request, inspector: Inspector, quick: bool = False) -> list[Arg]:
    """Show `inspector` each program that `command` may run.

    Returns the scripts in it that are not valid shell text. Raises `LimitError` for text past a limit and,
    if `quick`, `NotQuickError` for text that takes more than a few milliseconds' worth of steps.
    """
    if len(command) > MAX_COMMAND_LENGTH:
        raise LimitError(f"it is longer than {MAX_COMMAND_LENGTH:,} characters")
    text = " " + command[1:] if command.startswith("\ufeff") else command
    reader = _Reader(request, inspector, Budget(quick))
    if "\r\n" in text:
        # CRLF reads as LF. To the shell a CR is text, which can end a command that looks continued, so that
        # reading is followed too. The replacements keep every offset.
        if "\\\r\n" in text or text.count("\n") > text.count("\r\n"):
            reader.read(text)
        text = text.replace("\\\r\n", " \\\n").replace("\r\n", "\n\n")
    return reader.read(text.removesuffix("\r"))


def follower(request: Request, inspector: Inspector, quick: bool = False) -> Follower:
    """For the reader of a call that is not shell text: it follows the programs that the call starts."""
    text = request.action.text if isinstance(request.action, Command) else ""
    return Launcher(_Reader(request, inspector, Budget(quick)).start(text, Dialect.BASH))


class _Reader:
    """It follows one command once for each way of reading it, with one budget and one count of steps."""

    __slots__ = ("_budget", "_inspector", "_reading_count", "_request", "_step_count")

    def __init__(self, request: Request, inspector: Inspector, budget: Budget) -> None:
        self._request = request
        self._inspector = inspector
        self._budget = budget
        self._reading_count = 0
        self._step_count = 0

    def read(self, text: str) -> list[Arg]:
        action = self._request.action
        dialect = action.dialect if isinstance(action, Command) else None
        script = parse_text(text, 0, self._budget, is_zsh=dialect is Dialect.ZSH)
        if dialect is not None:
            return self._follow(text, script, dialect).malformed
        return self._read_as_either(text, script)

    def start(self, text: str, dialect: Dialect | None) -> Context:
        request = self._request
        site, variables = _surroundings(request.cwd, request.project, request.home)
        scope = Scope()
        scope.values = {**variables}
        if dialect is Dialect.ZSH:
            scope.set("SHELL", "zsh")
        reading = Reading(text, self._inspector, self._budget, interpreter.run, self._reading_count)
        reading.step_count = self._step_count
        self._reading_count += 1
        return Context(reading, scope, site, dialect, traps=[])

    def _read_as_either(self, text: str, as_bash: Script) -> list[Arg]:
        """Each reading that parses counts. The one as zsh is made only if it could differ."""
        as_zsh = None
        if as_bash.is_malformed or as_bash.zsh_may_differ:
            as_zsh = parse_text(text, 0, self._budget, is_zsh=True)
            if as_zsh.is_malformed:
                return self._follow(text, as_bash, Dialect.BASH).malformed
            if as_bash.is_malformed:
                return self._follow(text, as_zsh, Dialect.ZSH).malformed
        bash = self._follow(text, as_bash, None)
        if bash.zsh_may_differ and as_zsh is None:
            as_zsh = parse_text(text, 0, self._budget, is_zsh=True)
        if as_zsh is None or as_zsh.is_malformed:
            return bash.malformed
        invalid_in_zsh = self._follow(text, as_zsh, Dialect.ZSH).malformed
        return [script for script in bash.malformed if script in invalid_in_zsh]

    def _follow(self, text: str, script: Script, dialect: Dialect | None) -> Reading:
        context = self.start(text, dialect)
        reading = context.reading
        if script.is_malformed:
            reading.malformed.append(arg(text, (0, len(text))))
        mark_end_of_shell(script.node)
        interpreter.run(script.node, context)
        if reading.definitions:
            functions.call_uncalled(context)
        scripts.run_traps(context)
        self._step_count = reading.step_count
        return reading


@lru_cache(maxsize=256)
def _surroundings(cwd: str, project: str, home: str) -> tuple[Site, Mapping[Key, Choices]]:
    """Where a request's command runs, and the variables that it starts with."""
    root = project_of(project or cwd)
    site = Site(root, project_of(home) if home else home_of(root))
    folders: dict[Key, str] = {"PWD": project_of(cwd or project), "HOME": site.home}
    return site, USUAL_VARIABLES | {name: ((_as_value(folder),),) for name, folder in folders.items()}


def _as_value(folder: str) -> str:
    return literal_arg(folder, (0, 0)) if has_glob(folder) else folder

"""Following each command into whatever it runs: functions, builtins, shells, wrappers and scripts."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from interlock.model.paths import home_of, project_of
from interlock.model.requests import Request
from interlock.model.text import DOWNLOADED, MARKERS, UNKNOWN, Arg, Span, arg, cover, is_unknown, joined
from interlock.readers.follower import Follower
from interlock.readers.inspector import Inspector
from interlock.readers.invocation import ELSEWHERE, MOUNTS, Invocation, Launch, Site
from interlock.readers.launches import LAUNCHERS, is_launcher, launches
from interlock.readers.limits import MAX_COMMAND_LENGTH, Budget, LimitError
from interlock.readers.other_shells import OTHER_SHELLS
from interlock.readers.programs import inline, makefiles
from interlock.readers.programs.fanout import FANOUTS
from interlock.readers.programs.options import Options
from interlock.readers.programs.outputs import WRITES_FILES, formatted, output
from interlock.readers.programs.wrappers import WRAPPERS
from interlock.readers.shell.evaluate.builtins import (
    DECLARATIONS,
    FUNCTION,
    REFERENCE,
    STATE_BUILTINS,
    declared_names,
    elements_copied,
)
from interlock.readers.shell.evaluate.interpreter import Interpreter
from interlock.readers.shell.evaluate.scope import Choices, Scope
from interlock.readers.shell.parse.scanner import Scanner
from interlock.readers.shell.parse.syntax import Command, Node

SHELLS = frozenset({"sh", "bash", "rbash", "zsh", "dash", "ash", "ksh", "mksh", "fish", "csh", "tcsh"})
EVALUATORS = frozenset({"eval", "source", "trap", "alias"})

_MODELLED = frozenset({*SHELLS, *OTHER_SHELLS, *LAUNCHERS})
_FOLLOWED = _MODELLED | {*STATE_BUILTINS, *EVALUATORS, *WRITES_FILES, "builtin", "printf"}
_REREADERS = {*SHELLS, *EVALUATORS, *FANOUTS, *makefiles.MAKERS, ".", "rebase", "foreach", "difftool", "core"}
_REREADERS |= {name.split()[0] for name, wrapper in WRAPPERS.items() if wrapper.runs_text}
_USUAL: dict[str, Choices] = {"@": ((),), "IFS": ((" \t\n",),), "TMPDIR": (("/tmp",),)}
_USUAL |= dict.fromkeys(("0", "SHELL", "BASH", "BASH_SOURCE"), (("bash",),)) | dict.fromkeys(
    ("EDITOR", "PAGER"), (("vi",),)
)
_SHELL_OPTIONS = Options("c|command s n o= O= rcfile= init-file= help version")
_GLOBBED_PATH = re.compile(r"/[^\s*?[]{0,64}[*?[]")
_SEARCH_WINDOW = 4096
"""How far before a shell to look for the script that it is given."""


def read(
    command: str, request: Request, inspector: Inspector, quick: bool = False, *, reports_all: bool = False
) -> list[Arg]:
    """Show `inspector` each program that `command` may run.

    Returns the scripts in it that are not valid bash. Raises `LimitError` for text past a limit and,
    if `quick`, `NotQuickError` for text that takes more than a few milliseconds' worth of steps.
    """
    if len(command) > MAX_COMMAND_LENGTH:
        raise LimitError(f"it is longer than {MAX_COMMAND_LENGTH:,} characters")
    budget = Budget(quick)
    text = " " + command[1:] if command.startswith("\ufeff") else command
    if "\r\n" in text:
        # CRLF reads as LF. To bash a CR is text, which can end a command that looks continued, so that
        # reading is followed too. The replacements keep every offset.
        if "\\\r\n" in text or text.count("\n") > text.count("\r\n"):
            _Reader(text, request, inspector, budget).read(reports_all)
        text = text.replace("\\\r\n", " \\\n").replace("\r\n", "\n\n")
    return _Reader(text.removesuffix("\r"), request, inspector, budget).read(reports_all)


def follower(request: Request, inspector: Inspector, quick: bool = False) -> Follower:
    """For the reader of a call that is not shell text: it follows the programs that the call starts."""
    return _Reader("", request, inspector, Budget(quick))


def may_read_again(command: str) -> bool:
    """Whether `command` names anything that could run quoted text, a file or its input as code."""
    words = re.findall(r"[\w!-]+|(?<!\S)\.(?!\S)", re.sub(r"""['"\\]""", "", command.lower()))
    return not _REREADERS.isdisjoint(words) or any(map(inline.language_of, words))


def is_modelled(program: str) -> bool:
    """Whether the reader knows how `program` starts others."""
    return program in _MODELLED or is_launcher(program)


class _Reader(Interpreter):
    def __init__(self, text: str, request: Request, inspector: Inspector, budget: Budget) -> None:
        cwd = project_of(request.cwd or request.project)
        home = request.home or home_of(project_of(request.project or request.cwd))
        environment = Scope()
        environment.values = {**_USUAL, "PWD": ((cwd,),), "HOME": ((home,),)}
        super().__init__(Scope(environment), budget, Site(project_of(request.project or request.cwd), home))
        self.inspector = inspector
        self._text = text
        self._inspector = inspector
        self._has_chmod = "chmod" in text
        self._malformed: list[Arg] = []
        self._aliases: dict[str, str] = {}
        self._called: set[int] = set()
        self._calls: list[tuple[int, dict[str, Choices]]] = []
        """The functions being run, each with what its local variables hide."""
        self._traps: list[Arg] = []

    def read(self, reports_all: bool) -> list[Arg]:
        self.reports_all = reports_all
        self.run(self._parse(arg(self._text, (0, len(self._text))), origin=0))
        for trap in self._traps:
            self._source(trap)
        # An agent's shell may outlive the command, so a function that is only defined counts too.
        for place, _ in enumerate(self.functions):
            if place not in self._called:
                self._call(place, [])
        return self._malformed

    def is_idle(self, command: Command) -> bool:
        name = command.words[0]
        if not (isinstance(name, Arg) and name.isalpha() and name.islower()) or name in _FOLLOWED:
            return False
        folders = self.scope.choices("PWD")
        if self.functions or self._aliases or self.scope.exported or len(folders) > 1 or not folders[0]:
            return False
        return self._inspector.ignores(command.words, folders[0][0])

    def execute(self, argv: list[Arg], functions: bool = True) -> str:
        if not argv:
            return ""
        name = argv[0]
        if self.reports_all and (name in STATE_BUILTINS or name in EVALUATORS):
            self.report(self.invocation(name, argv))
            for word in argv[1:] if name in DECLARATIONS else ():
                variable, equals, value = word.partition("=")
                if equals:
                    self.report(self.invocation("=", [arg(variable, word.span), arg(value, word.span)]))
        if functions and name in self._aliases:
            return self._expand_alias(argv)
        if functions and self.functions and (place := self.scope.scalar(FUNCTION + name)):
            return self._call(int(place), argv[1:])
        if name in STATE_BUILTINS:
            if name in DECLARATIONS and name != "export" and self._calls and "-g" not in argv:
                for variable in declared_names(argv):
                    for key in (variable, REFERENCE + variable):
                        self._calls[-1][1].setdefault(key, self.scope.choices(key))
            self.budget.produce(len(self.stdin or "") + elements_copied(argv, self.scope))
            STATE_BUILTINS[name](self.invocation(name, argv))
            return ""
        if name in ("builtin", "command") and argv[1:] and not argv[1].startswith("-"):
            with self.budget:
                return self.execute(argv[1:], functions=False)
        if name in EVALUATORS or name == ".":
            return self._evaluate(self.invocation(name, argv))
        return self._program(argv)

    def report(self, invocation: Invocation) -> list[str]:
        launches = self._inspector.inspect(invocation)
        return self._follow(launches, invocation) if launches else []

    def _program(self, argv: list[Arg]) -> str:
        program = ">" if argv[0] == ">>" else argv[0].lower().removesuffix(".exe")
        if "/" in program:
            program = program.rpartition("/")[2]
            if _GLOBBED_PATH.match(argv[0]) and re.search(r"[*?[]", program):
                program = UNKNOWN
        invocation = self.invocation(program, argv)
        printed = self.report(invocation)
        self.last_argv = argv
        if program in SHELLS:
            return self._shell(invocation)
        if program in OTHER_SHELLS:
            OTHER_SHELLS[program](invocation, self)
            return UNKNOWN
        if program == "printf":
            return self._printf(argv)
        if self.files or is_modelled(program):
            printed += self._follow(self._launches(invocation), invocation)
            self.last_argv = argv
        text = "".join(printed) if printed else output(invocation)
        self.budget.produce(sum(map(len, argv)) + 64 * len(argv) + len(text) + len(self.stdin or ""))
        return text

    def _launches(self, invocation: Invocation) -> Iterator[Launch]:
        program, argv = invocation.program, invocation.argv
        yield from launches(invocation, self)
        if self.files and "/" in argv[0] and (script := invocation.read(argv[0])):
            shebang = script[2:256].partition("\n")[0].split() if script.startswith("#!") else ["sh"]
            is_executable = script.startswith("#!") or self._has_chmod
            if program.endswith(".sh") or (is_executable and not is_unknown(script)):
                yield Launch([arg(word, argv[0].span) for word in shebang] + argv)

    def _follow(self, launches: Iterable[Launch], parent: Invocation) -> list[str]:
        return [self.follow(launch) for launch in launches]

    def follow(self, launch: Launch) -> str:
        self.budget.step()
        scope = Scope(self.scope)
        for name, value in launch.env.items():
            scope.choose(name, (() if value is None else (value,),))
            scope.export(name)
        if launch.cwd:
            scope.set("PWD", self.invocation("", []).local_path(launch.cwd))
        stdin = self.stdin if launch.inherits_stdin and launch.stdin is None else launch.stdin
        outer = self.site, self.script
        if launch.is_remote or ELSEWHERE in launch.env:
            self.site = replace(self.site, is_remote=True)
        if launch.mounts is not None:
            self.site = replace(self.site, mounts=launch.mounts)
        elif (mounts := launch.env.get(MOUNTS)) is not None:
            lines = mounts.split("\n")
            self.site = replace(self.site, mounts=dict(zip(lines[::2], lines[1::2], strict=False)))
        self.script = launch.script or self.script
        try:
            with self.budget:
                return self.within(scope, stdin, partial(self._program, launch.argv))
        finally:
            self.site, self.script = outer

    def _shell(self, invocation: Invocation) -> str:
        argv = invocation.argv
        args = [
            arg("-" + word[1:].replace("n", ""), word.span) if word[:1] == "+" else word for word in argv[1:]
        ]
        parsed = _SHELL_OPTIONS.parse(args, stops=True)
        operands = argv[len(argv) - len(parsed.operands) :]
        operands = operands[operands[:1] == ["-"] :]
        if parsed.first("-n", "--help", "--version") and not any(word.startswith("+") for word in argv):
            return ""
        if parsed.first("--command"):
            script, arguments = next(iter(operands), None), operands[1:] or argv[:1]
        else:
            arguments = (
                operands if operands and not parsed.first("-s") else [arg("-", argv[0].span), *operands]
            )
            script = self._script_file(invocation, arguments[0])
        if script is None:
            return UNKNOWN

        process = Scope(self.scope, is_process=True)
        process.values = _USUAL | {
            name: self.scope.choices(name) for name in ("PWD", "HOME", "TMPDIR", "SHELL")
        }
        process.set("0", arguments[0])
        process.set("@", *arguments[1:])
        stdin = None if arguments[0] == "-" else self.stdin
        return self.within(process, stdin, partial(self._source, script))

    def _script_file(self, invocation: Invocation, name: Arg) -> Arg | None:
        """The text of a script that is piped in or was written earlier. One on disk is not read."""
        text = invocation.read(name)
        if text is None or isinstance(text, Arg):
            return text
        if name != "-" and not name.startswith("/dev/") and DOWNLOADED not in text:
            text = re.sub(
                f"(?m)^[{MARKERS}]+", "", text
            )  # Lines that other programs wrote are as good as on disk.
        return arg(text, cover(*invocation.argv, *(self.upstream if name == "-" else ())))

    def _source(self, script: Arg) -> str:
        """Follow a script within the command. Its words keep their own spans where it is written verbatim."""
        self.budget.produce(len(script) + _SEARCH_WINDOW // 16)
        start, end = script.span
        written = script.rstrip("\n")
        found = self._text.rfind(written, max(0, start - len(written) - _SEARCH_WINDOW), end)
        with self.budget:
            return self.run(self._parse(script, found if found >= 0 and not self.script else script.span))

    def _parse(self, script: Arg, origin: int | Span) -> Node:
        scanner = Scanner(str(script), self.budget, origin)
        node = scanner.script()
        if scanner.malformed:
            self._malformed.append(script)
        return node

    def _evaluate(self, invocation: Invocation) -> str:
        args = invocation.argv[1:]
        args = args[args[:1] == ["--"] :]
        if not args:
            return ""
        if invocation.program == "eval":
            return self._source(joined(args))
        if invocation.program == "alias":
            self._aliases |= {name: text for name, _, text in (word.partition("=") for word in args) if text}
        elif invocation.program == "trap":
            if args[1:] and not args[0].startswith("-"):
                self._traps.append(args[0])
        elif script := self._script_file(invocation, args[0]):
            arguments = self.scope.choices("@")
            if args[1:]:
                self.scope.set("@", *args[1:])
            printed = self._source(script)
            self.scope.choose("@", arguments)
            return printed
        return ""

    def _expand_alias(self, argv: list[Arg]) -> str:
        """Whether aliases apply depends on the shell's options, so the command is followed both ways."""
        text = self._aliases.pop(argv[0])
        try:
            quoted = ("'" + word.replace("'", "'\\''") + "'" for word in argv[1:])
            return self._source(arg(" ".join([text, *quoted]), cover(*argv))) + self.execute(argv)
        finally:
            self._aliases[argv[0]] = text

    def _call(self, place: int, args: list[Arg]) -> str:
        if sum(running == place for running, _ in self._calls) > 1:
            return UNKNOWN  # Recursion is followed one level.
        self._called.add(place)
        hidden = {"@": self.scope.choices("@")}
        self._calls.append((place, hidden))
        self.scope.set("@", *args)
        try:
            with self.budget:
                return self.run(self.functions[place].body)
        finally:
            self._calls.pop()
            self.scope.values.update(hidden)

    def _printf(self, argv: list[Arg]) -> str:
        assigns = argv[1:2] == ["-v"] and len(argv) > 2
        pieces = []
        for piece in formatted([*argv[3 if assigns else 1 :]]):
            self.budget.produce(len(piece) + 16)
            pieces.append(piece)
        if assigns:
            self.scope.set(argv[2], "".join(pieces))
        return "" if assigns else "".join(pieces)

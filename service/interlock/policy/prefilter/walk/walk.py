"""Going through plain commands in order, with their blocks, variables and pipes."""

import re
from functools import partial

from interlock.model.text import UNKNOWN, is_unknown
from interlock.policy.prefilter.doubt import DoubtError
from interlock.policy.prefilter.place import Place
from interlock.policy.prefilter.plain_text import (
    ENDINGS,
    NAME,
    Groups,
    PlainCommand,
    plain_commands,
    unquoted,
)
from interlock.policy.prefilter.runs import Runs
from interlock.policy.prefilter.walk.blocks import SUBSTITUTION, Blocks
from interlock.policy.prefilter.walk.expansions import Arguments, arguments_of
from interlock.policy.prefilter.walk.fanouts import EachItem, run_by_find, run_by_xargs
from interlock.policy.prefilter.walk.printing import Printer, Stage
from interlock.policy.prefilter.walk.values import Values, Variables, only_unknown, unbounded

_SHELLS = [folder + name for folder in ("", "/bin/", "/usr/bin/") for name in ("sh", "bash", "zsh")]
WALKED_PROGRAMS = frozenset({"for", "read", "IFS=", "xargs", "find", *_SHELLS})
"""Those that a walk knows more about than their profiles do."""

# The plain forms of some commands' arguments.
_FOR = re.compile(rf" ({NAME}) in [^<>]*")
_READ = re.compile(rf"(?:read|IFS=[:,]? read) (?:-r )?({NAME}(?: {NAME})*+) *")
_ONLY_REDIRECTS = re.compile(r"(?: [12]?>&[12]| (?:[12&]?>>?|<) ?[\w./-]++)*+ *")
_ONE_WORD = re.compile(r"""(?:[^ \t'"\\]++|'[^']*+'|"(?:[^"\\]++|\\.)*+")*+[ \t]*""")
_SCRIPT = re.compile(r""" -l?c ('[^'\0]*+'|"(?:[^"\\$\0]++|\\.)*+")(?: 2>&1)? *""")

_SETTING_NAME = re.compile(rf" ({NAME})=")
_MOST_COMMANDS = 64
_MOST_TURNS = 200
"""With no more than these two, the reader would stay within its own limits."""
_UNSEEN = Stage("", unbounded, None)
"""A command whose output only the reader can work out."""


class Walk:
    """It raises `DoubtError` at the first thing that may not be harmless.

    In each method, `source` is the command whose output the one in hand reads.
    """

    def __init__(self, place: Place, sees_disk: bool) -> None:
        self._place = place
        self._sees_disk = sees_disk
        self._runs = Runs(place, sees_disk)
        self._blocks = Blocks()
        self._variables = Variables(place.site.home, self._blocks.is_in_loop)
        self._printer = Printer(place.site, self._runs.folders, sees_disk)
        self._commands = 0
        self._turns = 1

    def through(self, commands: list[Groups]) -> Stage:
        """Returns what prints the output of them all."""
        blocks, depth = self._blocks, len(self._blocks)
        stage, is_one_pipeline = _UNSEEN, True
        for groups in commands:
            command = PlainCommand(*groups)
            source = stage if command.joiner == "|" else blocks.source
            if command.keywords:
                blocks.enter(command.keywords, command.joiner, source)
                source = blocks.source if command.keywords.strip("! ") else source
            if blocks.innermost == "for":
                raise DoubtError
            stage = self._follow(command, source)
            is_one_pipeline = is_one_pipeline and command.joiner in ("", "|")
            if len(blocks) < depth:
                raise DoubtError
        if len(blocks) > depth or not commands:
            raise DoubtError
        return stage if is_one_pipeline else _UNSEEN

    def _follow(self, command: PlainCommand, source: Stage | None) -> Stage:
        program = command.program
        self._commands += 1
        if command.rest or self._commands > _MOST_COMMANDS:
            raise DoubtError
        if program in ENDINGS:
            self._end_block(command)
        elif program == "for":
            self._start_for(command, source)
        elif program in ("read", "IFS="):
            self._read(command, source)
        else:
            arguments = self._arguments(command, source)
            if not (program.endswith("=") and _ONE_WORD.fullmatch(arguments.outline)):
                return self._run(command, arguments, source)
            self._assign(command, arguments)
        return _UNSEEN

    def _run(self, command: PlainCommand, arguments: Arguments, source: Stage | None) -> Stage:
        runs, profile = self._runs, self._place.profiles.of(command.program)
        before = runs.written, runs.exported, len(runs.folders)
        has_redirects = command.writes or command.reads or command.heredoc
        if has_redirects or not profile.ignores_values:
            for variant in arguments.variants():
                fed = runs.fed(command, variant, is_piped=source is not None)
                self._test(command, variant, fed, source)
                runs.test_redirects(command, variant, fed)
            self._refuse_changes_in_loop(*before)
        if (
            has_redirects
            or command.message_tag
            or runs.written
            or not profile.prints_alone(command.arguments)
        ):
            return _UNSEEN
        return Stage(profile.name, arguments.variants_with_home, source)

    def _test(self, command: PlainCommand, arguments: str, fed: str, source: Stage | None) -> None:
        program, runs = command.program, self._runs
        if program == "xargs" and source and not (command.reads or command.heredoc):
            runs.test_own_rules(program, arguments, fed)
            self._test_each(run_by_xargs(arguments), self._printer.lines(source))
        elif program == "find" and " -exec " in arguments:
            runs.test_own_rules(program, arguments, fed)
            search, each = run_by_find(self._place.with_home(arguments))
            self._test_each(each, self._printer.lines(Stage(program, partial(list, [search]), None)))
        elif program in _SHELLS and (script := _SCRIPT.fullmatch(arguments)) and not command.heredoc:
            runs.test_own_rules(program, arguments, fed)
            self._in_subshell(unquoted(script[1]), source)
        elif settings := runs.test(program, arguments, fed):
            self._set(settings, is_exported="export" in program + arguments)

    def _test_each(self, each: EachItem, items: list[str]) -> None:
        runs = self._runs
        for arguments in each.variants(items):
            if runs.test(each.program, arguments, runs.written):
                raise DoubtError

    def _set(self, settings: str, *, is_exported: bool) -> None:
        for name in _SETTING_NAME.findall(settings):
            self._variables.assign(name, unbounded)
        if is_exported:
            self._runs.exported += settings

    def _refuse_changes_in_loop(self, written: str, exported: str, folder_count: int) -> None:
        """The commands before this one have been tested without them."""
        runs, blocks = self._runs, self._blocks
        if runs.written != written and blocks.is_in_loop():
            raise DoubtError
        if (runs.exported != exported or len(runs.folders) != folder_count) and blocks.outlasts_a_turn():
            raise DoubtError

    def _end_block(self, command: PlainCommand) -> None:
        if command.keywords or command.heredoc or not _ONLY_REDIRECTS.fullmatch(command.arguments):
            raise DoubtError
        if command.reads and (self._sees_disk or self._runs.written):
            raise DoubtError
        self._blocks.go_on(command.program, command.joiner)
        if command.writes and self._blocks.is_in_loop():
            raise DoubtError
        self._runs.test_redirects(command, command.arguments, "")

    def _start_for(self, command: PlainCommand, source: Stage | None) -> None:
        arguments = self._arguments(command, source)
        found = _FOR.fullmatch(arguments.outline)
        self._turns *= arguments.outline.count(" ")
        if not found or command.heredoc or self._turns > _MOST_TURNS:
            raise DoubtError
        self._variables.assign(found[1], arguments.loop_values)
        self._blocks.open("for", source)

    def _read(self, command: PlainCommand, source: Stage | None) -> None:
        found = _READ.fullmatch(command.program + command.arguments)
        if not found or command.heredoc:
            raise DoubtError
        names = found[1].split()
        lines = partial(self._printer.lines, source) if source else only_unknown
        for name in names:
            self._variables.assign(name, lines if len(names) == 1 else partial(_fields, lines))

    def _assign(self, command: PlainCommand, arguments: Arguments) -> None:
        is_exported = f" {command.program}" in self._runs.exported
        if is_exported or command.heredoc or command.message_tag:
            raise DoubtError
        self._variables.assign(command.program.removesuffix("="), arguments.as_value)

    def _arguments(self, command: PlainCommand, source: Stage | None) -> Arguments:
        return arguments_of(command, self._variables, self._place, partial(self._substitute, source))

    def _substitute(self, source: Stage | None, text: str) -> Values:
        values = partial(self._printer.texts, self._in_subshell(text, source))
        if self._sees_disk:  # The reader may ask the disk what is printed, whether or not that matters.
            values()
        return values

    def _in_subshell(self, text: str, source: Stage | None) -> Stage:
        self._blocks.open(SUBSTITUTION, source)
        stage = self.through(plain_commands(text))
        self._blocks.go_on(")", "")
        return stage


def _fields(lines: Values) -> list[str]:
    """What one of several names gets from `read`."""
    if not all(map(is_unknown, lines())):
        raise DoubtError
    return [UNKNOWN, ""]

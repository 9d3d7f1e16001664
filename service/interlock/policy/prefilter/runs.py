"""Testing each run of a program, given what the call's earlier commands have changed."""

import re

from interlock.model.text import UNKNOWN
from interlock.policy.needs import flattened
from interlock.policy.prefilter.doubt import DoubtError
from interlock.policy.prefilter.place import Place
from interlock.policy.prefilter.plain_text import PlainCommand
from interlock.policy.prefilter.prefixes import after_prefix
from interlock.policy.prefilter.profiles.launchers import Launcher
from interlock.policy.prefilter.profiles.profile import ONLY_PIPED, Profile

_MOST_PREFIXES = 8
"""This is far below the nesting at which the reader gives up."""
_LONGEST_SETTINGS = 512
"""Each later command is tested with all the settings, so more would take quadratic time."""
_ONE_FILE = re.compile(r" *(?:>>? ?)?[\w./-]+ *")
_TARGET = re.compile(r">>?+(?!&[12]| ?/dev/null) ?(?:(?:[\w./-]*/)?([a-z][\w-]*+)\.(\w++)(?![^ ]))?")
_READ_ONLY_BY_NAME = frozenset("csv diff go html js jsonl log md mjs patch py sh sql ts txt".split())
"""Suffixes of files that, unlike a Makefile, no reader looks into unless a command names them."""
_ANY_NAME = ""


class Runs:
    """Each test raises `DoubtError` unless what it is given is harmless."""

    __slots__ = ("_place", "_profile_of", "_sees_disk", "_written_names", "exported", "folders", "written")

    def __init__(self, place: Place, sees_disk: bool) -> None:
        self._place = place
        self._profile_of = place.profiles.of
        self._sees_disk = sees_disk
        self.folders = [place.folder]
        """Each that a command may run in."""
        self.written = ""
        """What the call has put in files so far."""
        self._written_names: list[str] = []
        """A command that has none of these in its words does not read those files."""
        self.exported = ""
        """The variables that it has exported so far, as arguments: ` NAME=value`."""

    def fed(self, command: PlainCommand, arguments: str, is_piped: bool) -> str:
        """All that a command may be given to read."""
        known = command.heredoc
        if self.written and self._may_read_written(command.program + arguments):
            known = self.written + known
        if is_piped or command.reads:
            return UNKNOWN if known else ONLY_PIPED
        return known

    def test_command(self, command: PlainCommand) -> None:
        """For one that has no expansion, and that is in no block."""
        fed = self.fed(command, command.arguments, is_piped=command.joiner == "|")
        self.exported += self.test(command.program, command.arguments, fed)
        self.test_redirects(command, command.arguments, fed)

    def test(self, program: str, arguments: str, fed: str) -> str:
        """Returns the variables that stand before the program, as arguments."""
        profile, settings = self._profile_of(program), ""
        if profile.is_prefix:
            program, arguments, settings = self._without_prefixes(program, arguments, fed)
            profile = self._profile_of(program)
        arguments = self._place.with_home(arguments)
        if program == "cd":
            self._place.add_reached(self.folders, arguments)
        elif not profile.is_harmless(arguments + settings + self.exported, fed, self._sees_disk):
            self._test_removal(program, arguments, fed)
        if profile.writes_known_text:
            self.written += UNKNOWN
            self._written_names.append(_ANY_NAME)
        return settings

    def test_own_rules(self, launcher: str, arguments: str, fed: str) -> None:
        """Leave out what a launcher starts."""
        if not self._is_only_prefix(launcher, self._profile_of(launcher), arguments, fed):
            raise DoubtError

    def test_redirects(self, command: PlainCommand, arguments: str, fed: str) -> None:
        if command.reads:
            self._test_as("<", arguments)
        if command.writes or command.after_tag:
            self._test_as(">", f" {command.program}{arguments}{command.after_tag}")
            copies_heredoc = command.program == "cat" and _ONE_FILE.fullmatch(arguments + command.after_tag)
            stems = _stems_of_targets(arguments + command.after_tag)
            is_known = copies_heredoc and command.heredoc and UNKNOWN not in fed and _ANY_NAME not in stems
            self.written += command.heredoc if is_known else UNKNOWN
            self._written_names += stems

    def _may_read_written(self, words: str) -> bool:
        flat = flattened(words)
        return any(name in flat for name in self._written_names)

    def _test_as(self, redirect: str, arguments: str) -> None:
        arguments = self._place.with_home(arguments) + self.exported
        if not self._profile_of(redirect).is_harmless(arguments, "", self._sees_disk):
            raise DoubtError

    def _test_removal(self, program: str, arguments: str, fed: str) -> None:
        """An `rm -r` gets a second chance, since its folders are known here."""
        if program != "rm" or not self._place.are_expendable(arguments, self.folders):
            raise DoubtError
        profile = self._place.profiles.rm_of_expendable
        if not profile.is_harmless(arguments + self.exported, fed, self._sees_disk):
            raise DoubtError

    def _without_prefixes(self, program: str, arguments: str, fed: str) -> tuple[str, str, str]:
        """The program that the prefixes lead to, its arguments, and the variables that they set."""
        settings = ""
        for _ in range(_MOST_PREFIXES):
            profile = self._profile_of(program)
            if not profile.is_prefix or len(self.exported + settings) > _LONGEST_SETTINGS:
                break
            rest = after_prefix(program, arguments, fed, self._sees_disk)
            if rest is None or not self._is_only_prefix(program, profile, arguments + settings, fed):
                break
            program, arguments, settings = rest.program, rest.arguments, settings + rest.setting
        return program, arguments, settings

    def _is_only_prefix(self, name: str, profile: Profile, arguments: str, fed: str) -> bool:
        """A prefix such as `pnpm` has rules of its own."""
        if isinstance(profile, Launcher):
            arguments = self._place.with_home(arguments) + self.exported
            return profile.meets_no_rule(arguments, fed, self._sees_disk)
        return name not in self._place.profiles.guarded.rules.index


def _stems_of_targets(arguments: str) -> list[str]:
    """A stem is enough to name a file, as in `python -m`."""
    targets = _TARGET.findall(arguments.lower())
    return [stem if suffix in _READ_ONLY_BY_NAME else _ANY_NAME for stem, suffix in targets]

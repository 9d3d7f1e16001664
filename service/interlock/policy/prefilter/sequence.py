"""Testing plain commands in turn, each with what the earlier ones have changed."""

import re

from interlock.model.text import UNKNOWN
from interlock.policy.needs import flattened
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
"""A redirect to a file, with that file's stem and suffix if they are plain."""
_READ_ONLY_BY_NAME = frozenset("csv diff go html js jsonl log md mjs patch py sh sql ts txt".split())
"""Suffixes of files that, unlike a Makefile, no reader looks into unless a command names them."""
_ANY_NAME = ""


class Sequence:
    __slots__ = ("_folders", "_place", "_profile_of", "_sees_disk", "_settings", "_written", "_written_names")

    def __init__(self, place: Place, sees_disk: bool) -> None:
        self._place = place
        self._profile_of = place.profiles.of
        self._sees_disk = sees_disk
        self._folders = [place.folder]
        """Each that a command may run in."""
        self._written = ""
        """What the call has put in files so far."""
        self._written_names: list[str] = []
        """A command that has none of these in its words does not read those files."""
        self._settings = ""
        """The variables that the call has set so far, as arguments: ` NAME=value`."""

    @property
    def has_changed_input(self) -> bool:
        """Whether a later command may be given more than its own words."""
        return bool(self._written or self._settings)

    def passes(self, command: PlainCommand) -> bool:
        fed = self._fed(command)
        program, arguments = self._without_prefixes(command.program, command.arguments, fed)
        profile = self._profile_of(program)
        if command.expands and (command.writes or command.reads or not profile.ignores_values):
            return False
        arguments = self._place.with_home(arguments)
        if not self._passes_run(program, profile, arguments, fed):
            return False
        if command.reads and not self._passes_redirect("<", arguments):
            return False
        if profile.writes_known_text:
            self._written += UNKNOWN
            self._written_names.append(_ANY_NAME)
        if command.writes or command.after_tag:
            self._note_written(program, arguments + command.after_tag, command.heredoc, fed)
            return self._passes_redirect(">", f" {program}{arguments}{command.after_tag}")
        return True

    def _fed(self, command: PlainCommand) -> str:
        """All that a command may be given to read."""
        known = command.heredoc
        if self._written:
            words = flattened(command.program + command.arguments)
            if any(name in words for name in self._written_names):
                known = self._written + known
        if command.pipe or command.reads:
            return UNKNOWN if known else ONLY_PIPED
        return known

    def _without_prefixes(self, program: str, arguments: str, fed: str) -> tuple[str, str]:
        """The program that the prefixes lead to, and its arguments. What they set is noted."""
        for _ in range(_MOST_PREFIXES):
            profile = self._profile_of(program)
            if not profile.is_prefix or len(self._settings) > _LONGEST_SETTINGS:
                break
            rest = after_prefix(program, arguments, fed, self._sees_disk)
            if rest is None or not self._is_only_prefix(program, profile, arguments, fed):
                break
            program, arguments = rest.program, rest.arguments
            self._settings += rest.setting
        return program, arguments

    def _is_only_prefix(self, name: str, profile: Profile, arguments: str, fed: str) -> bool:
        """A prefix such as `pnpm` has rules of its own."""
        if isinstance(profile, Launcher):
            arguments = self._place.with_home(arguments) + self._settings
            return profile.meets_no_rule(arguments, fed, self._sees_disk)
        return name not in self._place.profiles.guarded.rules.index

    def _passes_run(self, program: str, profile: Profile, arguments: str, fed: str) -> bool:
        if program == "cd":
            return self._place.stays_quiet(self._folders, arguments)
        if program == "rm" and self._place.are_expendable(arguments, self._folders):
            profile = self._place.profiles.rm_of_expendable
        return profile.is_harmless(arguments + self._settings, fed, self._sees_disk)

    def _passes_redirect(self, redirect: str, arguments: str) -> bool:
        return self._profile_of(redirect).is_harmless(arguments + self._settings, "", self._sees_disk)

    def _note_written(self, program: str, arguments: str, heredoc: str, fed: str) -> None:
        """A file's stem is enough to name it, as in `python -m`."""
        targets = _TARGET.findall(arguments.lower())
        names = [stem if suffix in _READ_ONLY_BY_NAME else _ANY_NAME for stem, suffix in targets]
        copies_heredoc = (
            program == "cat" and heredoc and UNKNOWN not in fed and _ONE_FILE.fullmatch(arguments)
        )
        self._written += heredoc if copies_heredoc and _ANY_NAME not in names else UNKNOWN
        self._written_names += names

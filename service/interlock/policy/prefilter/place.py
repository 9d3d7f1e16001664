"""Going through the plain commands of one call, from the folder in which it starts."""

import re

from interlock.model.paths import resolve
from interlock.model.text import UNKNOWN
from interlock.policy.checks.places import is_expendable
from interlock.policy.needs import flattened
from interlock.policy.prefilter.launchers import Launcher
from interlock.policy.prefilter.plain_text import PlainCommand, plain_commands
from interlock.policy.prefilter.prefixes import Rest, after_prefix
from interlock.policy.prefilter.profile import ONLY_PIPED, Profile
from interlock.policy.prefilter.profiles import Profiles

_LONGEST_TEXT = 32_768
"""Longer text is always read in full, so that the reader's limits apply to it."""
_MOST_FOLDERS = 8
"""Each `cd` may or may not succeed, so it doubles the folders that a later command may run in."""
_MOST_PREFIXES = 8
"""This is far below the nesting at which the reader gives up."""
_LONGEST_SETTINGS = 512
"""Each later command is tested with all the settings, so more would take quadratic time."""
_TILDE = re.compile(r"(?<=[ =>])~(?=/|\s|\Z)")
_ONE_FOLDER = re.compile(r""" +([\w./][\w./-]*|"[\w./][\w./ -]*"|'[\w./][\w./ -]*') *""")
_ONLY_PATHS = re.compile(r" -[rRf]++((?: [\w./][\w./-]*+)++)(?: 2>/dev/null)? *")
_ONE_FILE = re.compile(r" *(?:>>? ?)?[\w./-]+ *")


def _unseen_input(written: str) -> str:
    """What a command is fed if it reads a pipe or a file."""
    return UNKNOWN if written else ONLY_PIPED


class Place:
    """Where a call starts."""

    def __init__(self, profiles: Profiles, project: str, home: str, folder: str) -> None:
        self.profiles = profiles
        self._project = project
        self._home = home
        self._folder = folder
        self._starts_quiet = self._is_quiet(folder)

    def passes_text(self, text: str, sees_disk: bool) -> bool:
        if not self._starts_quiet or len(text) > _LONGEST_TEXT or "\r" in text or "\0" in text:
            return False
        commands = plain_commands(text)
        is_plain = not (commands and commands[-1][-1])
        return is_plain and self._passes(commands, sees_disk)

    def _passes(self, commands: list[PlainCommand], sees_disk: bool) -> bool:
        profile_of, folders = self.profiles.of, [self._folder]
        written = ""  # What the call has put in files so far.
        settings = ""  # The variables that it has set so far, as arguments.
        for pipe, program, words, writes, reads, expands, _, _, after_tag, heredoc, _ in commands:
            profile = profile_of(program)
            fed = _unseen_input(written) if pipe or reads else written + heredoc
            if profile.is_prefix:
                program, words, settings = self._without_prefixes(
                    Rest(program, words, settings), fed, sees_disk, has_written=bool(written)
                )
                profile = profile_of(program)
            arguments = self._with_home(words) + settings
            if expands and (writes or reads or not profile.ignores_values):
                return False
            if program == "cd":
                is_harmless = self._stays_quiet(folders, self._with_home(words))
            else:
                is_harmless = profile.is_harmless(arguments, fed, sees_disk)
            if not is_harmless and program == "rm" and self._are_expendable(words, folders):
                is_harmless = self.profiles.rm_of_expendable.is_harmless(arguments, fed, sees_disk)
            if not is_harmless or (reads and not profile_of("<").is_harmless(arguments, "", sees_disk)):
                return False
            if writes or after_tag:
                if not profile_of(">").is_harmless(f" {program}{arguments}{after_tag}", "", sees_disk):
                    return False
                only_copies_heredoc = program == "cat" and _ONE_FILE.fullmatch(arguments + after_tag)
                written = fed if only_copies_heredoc and heredoc else UNKNOWN
            elif profile.writes_known_text:
                written = UNKNOWN
        return True

    def _without_prefixes(self, command: Rest, fed: str, sees_disk: bool, *, has_written: bool) -> Rest:
        """The command that the prefixes lead to. Its `setting` has all of theirs added."""
        for _ in range(_MOST_PREFIXES):
            program, words, settings = command
            profile = self.profiles.of(program)
            if not profile.is_prefix or len(settings) > _LONGEST_SETTINGS:
                break
            rest = after_prefix(program, words, may_read_files=sees_disk or has_written)
            if rest is None or not self._is_only_prefix(program, profile, words + settings, fed, sees_disk):
                break
            command = Rest(rest.program, rest.arguments, settings + rest.setting)
        return command

    def _is_only_prefix(self, name: str, profile: Profile, arguments: str, fed: str, sees_disk: bool) -> bool:
        """A prefix such as `pnpm` has rules of its own."""
        if isinstance(profile, Launcher):
            return profile.meets_no_rule(self._with_home(arguments), fed, sees_disk)
        return name not in self.profiles.guarded.rules.index

    def _with_home(self, words: str) -> str:
        return _TILDE.sub(lambda _: self._home, words) if "~" in words else words

    def _stays_quiet(self, folders: list[str], arguments: str) -> bool:
        """Add to `folders` those that a `cd` may lead to, and say whether they are all quiet."""
        target = _ONE_FOLDER.fullmatch(arguments)
        if not target:
            return False
        reached = {resolve(folder, target[1].strip("'\"")) for folder in folders}
        folders += reached
        return len(folders) <= _MOST_FOLDERS and all(map(self._is_quiet, reached))

    def _are_expendable(self, arguments: str, folders: list[str]) -> bool:
        """Whether `rm` is given only paths whose removal is everyday work."""
        found = _ONLY_PATHS.fullmatch(arguments)
        if not found:
            return False
        paths = (resolve(folder, word) for folder in folders for word in found[1].split())
        return all(is_expendable(path, self._project, self._home) for path in paths)

    def _is_quiet(self, folder: str) -> bool:
        """Whether a path that starts in `folder` can reach a guarded one only by naming a part of it."""
        return not self.profiles.guarded.any_path.may_be_named_in(flattened(folder))

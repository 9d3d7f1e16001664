"""Passing a call that is plainly harmless."""

import re
from dataclasses import dataclass
from functools import lru_cache

from interlock.model.effects import Access
from interlock.model.paths import home_of, project_of, resolve
from interlock.model.requests import Command, Dialect, Request, ToolCall
from interlock.model.text import UNKNOWN
from interlock.policy.needs import flattened
from interlock.policy.prefilter.compound_text import NotPlainError, flattened_commands
from interlock.policy.prefilter.plain_text import PlainCommand, plain_commands
from interlock.policy.prefilter.programs import Profiles
from interlock.policy.rule_set import RuleSet
from interlock.policy.tool_matching import names_tool
from interlock.readers.shell.evaluate.reader import SHELL_WORDS
from interlock.readers.tools import plain_effects

_LONGEST_TEXT = 32_768
"""Longer text is always read in full, so that the reader's limits apply to it."""
_LONGEST_COMPOUND_TEXT = 8_192
"""Parsing more would hold up the caller."""
_PLAIN_DIALECTS = (None, Dialect.BASH, Dialect.ZSH)
_KEPT_HOMES = 64
_KEPT_FOLDERS = 4_096
_MOST_FOLDERS = 8
"""Each `cd` may or may not succeed, so it doubles the folders that a later command may run in."""
_TILDE = re.compile(r"(?<=[ =>])~(?=/|\s|\Z)")
_ONE_FOLDER = re.compile(r" +([\w./][\w./-]*) *")
_ONE_FILE = re.compile(r" *(?:>>? ?)?[\w./-]+ *")
_REDIRECT_FOR = {Access.READ: "<", Access.EDIT: ">", Access.OVERWRITE: ">"}


class Prefilter:
    def __init__(self, rules: RuleSet, *, protects_branches: bool) -> None:
        self._rules = rules
        self._protects_branches = protects_branches
        self._profiles = lru_cache(maxsize=_KEPT_HOMES)(self._new_profiles)
        self._place = lru_cache(maxsize=_KEPT_FOLDERS)(self._new_place)

    def passes(self, request: Request, sees_disk: bool) -> bool:
        action, place = request.action, self._place(request.cwd, request.project, request.home)
        if isinstance(action, Command):
            return action.dialect in _PLAIN_DIALECTS and place.passes_text(action.text, sees_disk)
        return self._passes_tool_call(action, request, place.profiles, sees_disk)

    def _passes_tool_call(
        self, call: ToolCall, request: Request, profiles: Profiles, sees_disk: bool
    ) -> bool:
        if any(names_tool(rule, call.tool) for rule in self._rules.tool_rules):
            return False
        effects = plain_effects(request)
        if effects is None:
            return False
        for effect in effects:
            redirect = _REDIRECT_FOR.get(effect.access)
            may_lose_work = sees_disk and effect.access is Access.OVERWRITE
            if not (redirect and profiles.of(redirect).is_harmless(effect.path, "", may_lose_work)):
                return False
        return True

    def _new_place(self, cwd: str, project: str, home: str) -> "_Place":
        home = home or home_of(project_of(project or cwd))
        profiles = self._profiles("" if home_of(home) == home else home)
        folder = project_of(cwd or project)
        return _Place(profiles, home, folder, _is_quiet(folder, profiles))

    def _new_profiles(self, unusual_home: str) -> Profiles:
        return Profiles(self._rules, unusual_home, protects_branches=self._protects_branches)


def _is_quiet(folder: str, profiles: Profiles) -> bool:
    """Whether a path that starts in `folder` can reach a guarded one only by naming a part of it."""
    return not profiles.any_path.may_be_named_in(flattened(folder))


@dataclass(frozen=True, slots=True)
class _Place:
    """Where a command starts."""

    profiles: Profiles
    home: str
    folder: str
    is_quiet: bool

    def passes_text(self, text: str, sees_disk: bool) -> bool:
        if not self.is_quiet or len(text) > _LONGEST_TEXT or "\r" in text or "\0" in text:
            return False
        commands = plain_commands(text)
        if self._passes(commands, sees_disk):
            return True
        is_compound = any(
            rest or program in SHELL_WORDS for _, program, *_, rest in commands if program != "cd"
        )
        if not is_compound or len(text) > _LONGEST_COMPOUND_TEXT:
            return False
        try:
            return self._passes(flattened_commands(text, self.home, self.profiles), sees_disk)
        except NotPlainError:
            return False

    def _passes(self, commands: list[PlainCommand], sees_disk: bool) -> bool:
        profile_of, folders = self.profiles.of, [self.folder]
        written = ""  # What the call has put in files so far.
        for pipe, program, arguments, writes, reads, _, _, after_tag, heredoc, rest in commands:
            if rest:
                return False
            if "~" in arguments:
                arguments = _TILDE.sub(lambda _: self.home, arguments)
            fed = UNKNOWN if pipe or reads else written + heredoc
            profile = profile_of(program)
            if program == "cd":
                is_harmless = self._stays_quiet(folders, arguments)
            else:
                is_harmless = profile.is_harmless(arguments, fed, sees_disk)
            if reads:
                is_harmless = is_harmless and profile_of("<").is_harmless(arguments, "", sees_disk)
            if writes or after_tag:
                whole = f" {program}{arguments}{after_tag}"
                is_harmless = is_harmless and profile_of(">").is_harmless(whole, "", sees_disk)
                only_copies_heredoc = program == "cat" and _ONE_FILE.fullmatch(arguments + after_tag)
                written = fed if only_copies_heredoc and heredoc else UNKNOWN
            elif profile.writes_known_text:
                written = UNKNOWN
            if not is_harmless:
                return False
        return True

    def _stays_quiet(self, folders: list[str], arguments: str) -> bool:
        """Add to `folders` those that a `cd` may lead to, and say whether they are all quiet."""
        target = _ONE_FOLDER.fullmatch(arguments)
        if not target:
            return False
        reached = {resolve(folder, target[1]) for folder in folders}
        folders += reached
        return len(folders) <= _MOST_FOLDERS and all(_is_quiet(folder, self.profiles) for folder in reached)

"""Passing a call that is plainly harmless."""

import re
from dataclasses import dataclass
from functools import lru_cache

from interlock.model.paths import home_of, project_of
from interlock.model.requests import Command, Dialect, Request
from interlock.policy.needs import flattened
from interlock.policy.prefilter.plain_text import plain_commands
from interlock.policy.prefilter.programs import Profiles
from interlock.policy.rule_set import RuleSet

_LONGEST_TEXT = 32_768
"""Longer text is always read in full, so that the reader's limits apply to it."""
_PLAIN_DIALECTS = (None, Dialect.BASH, Dialect.ZSH)
_KEPT_HOMES = 64
_KEPT_FOLDERS = 4_096
_TILDE = re.compile(r"(?<=[ =>])~(?=/|\s|\Z)")


class Prefilter:
    def __init__(self, rules: RuleSet, *, protects_branches: bool) -> None:
        self._rules = rules
        self._protects_branches = protects_branches
        self._profiles = lru_cache(maxsize=_KEPT_HOMES)(self._new_profiles)
        self._setting = lru_cache(maxsize=_KEPT_FOLDERS)(self._new_setting)

    def passes(self, request: Request, sees_disk: bool) -> bool:
        action = request.action
        if not isinstance(action, Command):
            return False
        text = action.text
        if len(text) > _LONGEST_TEXT or "\r" in text or "\0" in text or action.dialect not in _PLAIN_DIALECTS:
            return False
        setting = self._setting(request.cwd, request.project, request.home)
        return setting is not None and setting.passes(text, sees_disk)

    def _new_setting(self, cwd: str, project: str, home: str) -> "_Setting | None":
        """None if a path from this folder could reach a guarded one without naming any part of it."""
        home = home or home_of(project_of(project or cwd))
        profiles = self._profiles("" if home_of(home) == home else home)
        if profiles.any_path.may_be_named_in(flattened(project_of(cwd or project))):
            return None
        return _Setting(profiles, home)

    def _new_profiles(self, unusual_home: str) -> Profiles:
        return Profiles(self._rules, unusual_home, protects_branches=self._protects_branches)


@dataclass(frozen=True, slots=True)
class _Setting:
    """Where commands run."""

    profiles: Profiles
    home: str

    def passes(self, text: str, sees_disk: bool) -> bool:
        profile_of = self.profiles.of
        has_written_file = is_piped = False
        for program, arguments, writes, reads, _, heredoc, after_heredoc, separator, rest in plain_commands(
            text
        ):
            if rest:
                return False
            if "~" in arguments:
                arguments = _TILDE.sub(lambda _: self.home, arguments)
            profile = profile_of(program)
            has_input = bool(has_written_file or is_piped or reads or heredoc)
            if not profile.is_harmless(arguments, has_input, sees_disk):
                return False
            if reads and not profile_of("<").is_harmless(arguments, False, sees_disk):
                return False
            if writes or after_heredoc:
                if not profile_of(">").is_harmless(f" {program}{arguments}{after_heredoc}", False, sees_disk):
                    return False
                has_written_file = True
            has_written_file = has_written_file or profile.writes_known_text
            is_piped = separator == "|"
        return True

"""Choosing each program's profile, from the rules and the readers' tables."""

from functools import lru_cache

from interlock.model.effects import Access
from interlock.policy.path_patterns import PathPattern
from interlock.policy.prefilter.prefixes import may_be_prefix
from interlock.policy.prefilter.profiles.launchers import Awk, Launcher, Node, Python
from interlock.policy.prefilter.profiles.paths import path_watch
from interlock.policy.prefilter.profiles.profile import HARMLESS_FORMS, Profile, TakesText
from interlock.policy.prefilter.profiles.ruled import Git, Guarded, Ruled
from interlock.policy.rule_set import RuleSet
from interlock.policy.unknown_programs import TAKES_TEXT
from interlock.readers.invocation import STANDARD_INPUT
from interlock.readers.other_shells import OTHER_SHELLS
from interlock.readers.programs import access
from interlock.readers.programs.access import conventions
from interlock.readers.programs.git.reading import is_git
from interlock.readers.programs.inline import LANGUAGES, language_of
from interlock.readers.programs.launching import LAUNCHERS, is_launcher
from interlock.readers.shell.evaluate.reader import SHELL_WORDS, SHELLS

_KEPT_PROFILES = 4_096


class Profiles:
    """The profile of each program under one set of rules, made when it is first needed."""

    def __init__(self, rules: RuleSet, unusual_home: str, *, protects_branches: bool) -> None:
        """`unusual_home` is the home folder, if that is not where `path_watch` expects one."""
        # The home folder, those above it and any glob in it hold guarded paths, as this pattern's do.
        any_patterns = [PathPattern.parse(f"{unusual_home}/.guarded")] if unusual_home else []
        read_patterns = list(any_patterns)
        for matcher in rules.matchers:
            for paths in matcher.paths:
                any_patterns += paths.patterns.included
                if Access.READ in paths.accesses:
                    read_patterns += paths.patterns.included
        self.guarded = Guarded(rules, path_watch(any_patterns), path_watch(read_patterns), protects_branches)
        self.rm_of_expendable = Ruled("rm", self.guarded, passed_check="precious-tree")
        """For an `rm` whose paths are known to be expendable."""
        self.of = lru_cache(maxsize=_KEPT_PROFILES)(self._profile)
        self._known = lru_cache(maxsize=_KEPT_PROFILES)(self._known_profile)

    def compile(self) -> None:
        """Do now what the first calls would."""
        for language in LANGUAGES.values():
            language.compile()
        for program in (*self.guarded.rules.index, *LAUNCHERS, *TAKES_TEXT):
            profile = self.of(program)
            if isinstance(profile, Ruled):
                profile.compile()

    def _is_known(self, name: str) -> bool:
        """Whether a rule or a reader has anything to say about a program of this name."""
        if name in self.guarded.rules.index or name in access.WRITERS or name in access.READERS:
            return True
        return _is_always_read(name) or is_launcher(name) or name in conventions.REWRITERS

    def _known_profile(self, name: str) -> Profile | None:
        if not self._is_known(name):
            return None
        # A launcher may pass on its words in another form than they stand in.
        return Profile() if name in HARMLESS_FORMS else self.of(name)

    def _profile(self, program: str) -> Profile:
        if program in ("git", "/usr/bin/git"):
            return Git(self.guarded)
        if program in STANDARD_INPUT:
            return Profile()
        if program in HARMLESS_FORMS and program not in self.guarded.rules.index:
            return HARMLESS_FORMS[program]
        if program in TAKES_TEXT and not self._is_known(program):
            return TakesText()
        name = program.rpartition("/")[2].lower().removesuffix(".exe")
        profile = self._by_name(name, may_be_script="/" in program)
        profile.is_prefix = may_be_prefix(program)
        profile.stands_alone = not (profile.is_prefix or profile.writes_known_text)
        return profile

    def _by_name(self, name: str, *, may_be_script: bool) -> Profile:
        if _is_always_read(name) or name.endswith("="):
            return Profile()
        if not is_launcher(name):
            return Ruled(name, self.guarded, may_be_script=may_be_script)
        return _kind_of_launcher(name)(name, self.guarded, self._known, may_be_script=may_be_script)


def _kind_of_launcher(name: str) -> type[Launcher]:
    language = language_of(name)
    if language is LANGUAGES["python"]:
        return Python
    if language is LANGUAGES["awk"]:
        return Awk
    # Node's kin, such as bun and deno, also have subcommands of their own.
    return Node if name in ("node", "tsx") else Launcher


def _is_always_read(name: str) -> bool:
    if name in SHELL_WORDS or is_git(name) or name.startswith("mkfs."):
        return True
    return name in SHELLS or name in OTHER_SHELLS

"""What the rules and the readers' tables say about each program, as a quick test of its arguments."""

import re
from functools import cached_property, lru_cache, partial

from interlock.model.effects import Access
from interlock.model.text import UNKNOWN, has_glob
from interlock.policy.needs import Need, flattened
from interlock.policy.path_patterns import PathPattern
from interlock.policy.prefilter.paths import PathWatch
from interlock.policy.prefilter.plain_text import with_words_joined
from interlock.policy.rule_set import ANY_SUBCOMMAND, RuleSet
from interlock.policy.unknown_programs import TAKES_TEXT
from interlock.readers.other_shells import OTHER_SHELLS
from interlock.readers.programs import access
from interlock.readers.programs.git import reading as git
from interlock.readers.programs.git.options import BUILTINS, MAY_LOSE_WORK, READ_ONLY, SUBCOMMANDS
from interlock.readers.programs.inline import language_of
from interlock.readers.programs.launching import is_launcher, may_launch
from interlock.readers.programs.outputs import WRITES_FILES
from interlock.readers.shell.evaluate.reader import SHELL_WORDS, SHELLS

_KEPT_PROFILES = 4_096
_CHANGES_ONLY_NAMED = frozenset("> sed tee rm rmdir touch mkdir cp mv chmod".split())
"""Of the programs that change files, those that touch none whose name is not among their arguments."""
_JOIN_PATHS = ("cp", "mv")
"""These put one argument's name in another's folder."""
_PUSHES = ("push", "send-pack")
_GIT_VERB = re.compile(r"(?: -C [\w./~-]+| --no-pager)* ([a-z-]+)(?![^ \t])")


class Profile:
    """A program that must always be read in full. Its subclasses are for the others."""

    writes_known_text = False
    """Whether the readers follow what it puts in a file, so that a later command may be given that."""
    cares_only_for_paths = False
    """Whether an argument can matter only as a path, or as the word `git`."""

    def is_harmless(self, arguments: str, fed: str, sees_disk: bool) -> bool:
        """`arguments` is the plain text after the program's name.

        `fed` is all the text that the call may give it to read, by a pipe, a heredoc or a file that it wrote.
        """
        return False

    def ignores_values(self, arguments: str) -> bool:
        """Whether no further argument and no variable could make it matter, after these first arguments."""
        return False


class _TakesText(Profile):
    """A program such as `echo`, which no rule names."""

    cares_only_for_paths = True

    def ignores_values(self, arguments: str) -> bool:
        return True

    def is_harmless(self, arguments: str, fed: str, sees_disk: bool) -> bool:
        return True


class _Ruled(Profile):
    """A program that is harmless unless its arguments could reach one of its rules."""

    def __init__(self, name: str, profiles: "Profiles", *, may_be_script: bool = False) -> None:
        rules = profiles.rules
        self.writes_known_text = name in WRITES_FILES
        self._name = name
        self._profiles = profiles
        self._may_be_script = may_be_script
        self._may_wrap_git = not (name in rules.index or name in TAKES_TEXT or is_launcher(name))
        self._reads, self._writes = name in access.READERS, name in access.WRITERS
        needs = {
            word: [rules.need(matcher) for matcher in matchers if not matcher.paths]
            for word, matchers in rules.index.get(name, {}).items()
        }
        self._general_needs = needs.pop(ANY_SUBCOMMAND, [])
        self._needs_by_subcommand = needs
        has_needs = self._general_needs or any(needs.values())
        self.cares_only_for_paths = not (has_needs or is_launcher(name))

    def is_harmless(self, arguments: str, fed: str, sees_disk: bool) -> bool:
        if self._may_be_script and (sees_disk or fed):
            return False
        flat = flattened(arguments)
        if self._may_wrap_git and "git" in flat and "git" in flat.split():
            return False
        if (self._reads or self._writes) and self._may_reach_file(arguments, flat, sees_disk):
            return False
        if self._general_needs and _meets_any(self._general_needs, flat, fed):
            return False
        if self._needs_by_subcommand:
            for word in self._needs_by_subcommand.keys() & flat.split():
                if _meets_any(self._needs_by_subcommand[word], flat, fed):
                    return False
        return True

    def _may_reach_file(self, arguments: str, flat: str, sees_disk: bool) -> bool:
        name, paths = self._name, self._profiles.read_path
        if self._writes and access.may_change(name, flat):
            if name not in _CHANGES_ONLY_NAMED or (sees_disk and name in access.DESTROYERS):
                return True
            if name in _JOIN_PATHS and has_glob(flat):
                return True
            paths = self._profiles.any_path
        if not paths.may_be_named_in(flat):
            return False
        # This second test is slower, and is not misled by a quoted pattern such as `'.a // .b'`.
        return "<<" in arguments or paths.may_be_named_in(flattened(with_words_joined(arguments)))


class _Launcher(_Ruled):
    """A program that can start others. Any of its words may be such a program, with any of the rest."""

    def __init__(self, name: str, profiles: "Profiles", *, may_be_script: bool) -> None:
        super().__init__(name, profiles, may_be_script=may_be_script)
        self._language = language_of(name) if name.startswith("python") else None

    def is_harmless(self, arguments: str, fed: str, sees_disk: bool) -> bool:
        flat = flattened(arguments)
        if self._language and arguments.startswith(" -c "):
            may_start = self._language.may_act(flat, False)
        elif fed and (UNKNOWN in fed or not self._language or self._language.may_act(flattened(fed), False)):
            may_start = True
        else:
            may_start = may_launch(self._name, flat, sees_disk, partial(self._matters, arguments, sees_disk))
        return not may_start and super().is_harmless(arguments, fed, sees_disk)

    def _matters(self, arguments: str, sees_disk: bool, word: str) -> bool:
        if not self._profiles.knows(word):
            return False
        profile = self._profiles.of(word)
        if word == "git" and arguments.startswith(" git "):
            arguments = arguments.removeprefix(" git")
        return isinstance(profile, _Launcher) or not profile.is_harmless(arguments, "", sees_disk)


class _Git(_Ruled):
    """Git with a built-in subcommand, and no global option that could change what that does."""

    def is_harmless(self, arguments: str, fed: str, sees_disk: bool) -> bool:
        found = _GIT_VERB.match(arguments)
        if not found or found[1] not in BUILTINS:
            return False
        verb, flat = found[1], flattened(arguments)
        if git.may_launch(verb, flat) or (sees_disk and verb in MAY_LOSE_WORK):
            return False
        if verb in _PUSHES and (sees_disk or self._profiles.protects_branches):
            return False
        needs = self._general_needs + self._needs_by_subcommand.get(verb, [])
        return not _meets_any(needs, flat, fed if verb in SUBCOMMANDS else "")

    def ignores_values(self, arguments: str) -> bool:
        found = _GIT_VERB.match(arguments)
        if not found or found[1] not in READ_ONLY or self._general_needs_see_any_verb:
            return False
        return found[1] not in SUBCOMMANDS and found[1] not in self._needs_by_subcommand

    @cached_property
    def _general_needs_see_any_verb(self) -> bool:
        """The built-in rule for no subcommand in particular is about those that are not known."""
        return any(need.matcher.rule.check != "unknown-verb" for need in self._general_needs)


def _meets_any(needs: list[Need], flat: str, fed: str) -> bool:
    for need in needs:  # noqa: SIM110 - `any` takes twice as long, and this runs for most commands
        if need.is_met(flat, has_input=bool(fed)):
            return True
    return False


class Profiles:
    """The profile of each program under one set of rules, made when it is first needed."""

    def __init__(self, rules: RuleSet, unusual_home: str, *, protects_branches: bool) -> None:
        """`unusual_home` is the home folder, if that is not where a `PathWatch` expects one."""
        self.rules = rules
        self.protects_branches = protects_branches
        # The home folder, those above it and any glob in it hold guarded paths, as this pattern's do.
        any_patterns = [PathPattern.parse(f"{unusual_home}/.guarded")] if unusual_home else []
        read_patterns = list(any_patterns)
        for matcher in rules.matchers:
            for guarded in matcher.paths:
                any_patterns += guarded.patterns.included
                if Access.READ in guarded.accesses:
                    read_patterns += guarded.patterns.included
        self.any_path, self.read_path = PathWatch(any_patterns), PathWatch(read_patterns)
        self.of = lru_cache(maxsize=_KEPT_PROFILES)(self._profile)
        self.knows = lru_cache(maxsize=_KEPT_PROFILES)(self._knows)

    def _knows(self, name: str) -> bool:
        """Whether a rule or a reader has anything to say about a program of this name."""
        if name in self.rules.index or name in access.WRITERS or name in access.READERS:
            return True
        return _is_always_read(name) or is_launcher(name)

    def _profile(self, program: str) -> Profile:
        if program in ("git", "/usr/bin/git"):
            return _Git("git", self)
        name = program.rpartition("/")[2].lower().removesuffix(".exe")
        if _is_always_read(name):
            return Profile()
        if program in TAKES_TEXT and not self._knows(program):
            return _TakesText()
        kind = _Launcher if is_launcher(name) else _Ruled
        return kind(name, self, may_be_script="/" in program)


def _is_always_read(name: str) -> bool:
    if name in SHELL_WORDS or git.is_git(name) or name.startswith("mkfs."):
        return True
    return name in SHELLS or name in OTHER_SHELLS

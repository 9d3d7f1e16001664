"""What the rules and the readers' tables say about each program, as a quick test of its arguments."""

import re
from functools import lru_cache

from interlock.model.effects import Access
from interlock.model.text import has_glob
from interlock.policy.needs import Need, flattened
from interlock.policy.path_patterns import PathPattern
from interlock.policy.prefilter.paths import PathWatch
from interlock.policy.prefilter.plain_text import with_words_joined
from interlock.policy.rule_set import ANY_SUBCOMMAND, RuleSet
from interlock.policy.unknown_programs import TAKES_TEXT
from interlock.readers.programs import access
from interlock.readers.programs.git.options import BUILTINS
from interlock.readers.programs.git.reading import is_git
from interlock.readers.programs.outputs import WRITES_FILES
from interlock.readers.shell.evaluate.reader import SHELL_WORDS, is_modelled

_KEPT_PROFILES = 4_096
_GIT_RUNS = re.compile(
    r"^(?:rebase|difftool|submodule|bisect|filter-branch|for-each-repo|config|remote)\b| --(?:ex|rec|up)"
)
_NEVER_NEEDS_DISK = frozenset("status diff log show add commit".split())

_CHANGES_ONLY_NAMED = frozenset("> sed tee rm rmdir touch mkdir cp mv chmod".split())
"""Of the programs that change files, those that touch none whose name is not among their arguments."""
_JOIN_PATHS = ("cp", "mv")
"""These put one argument's name in another's folder."""
_GIT_VERB = re.compile(r"(?: -C [\w./~-]+| --no-pager)* ([a-z-]+)(?![^ \t])")
_ONE_FOLDER = re.compile(r" +[\w./][\w./-]* *")


class Profile:
    """A program that must always be read in full. Its subclasses are for the others."""

    writes_known_text = False
    """Whether the readers follow what it puts in a file, so that a later command may be given that."""

    def is_harmless(self, arguments: str, has_input: bool, sees_disk: bool) -> bool:
        """`arguments` is the plain text after the program's name.

        `has_input` says that the call may feed the program: by a pipe, a heredoc, or a file that it wrote.
        """
        return False


class _TakesText(Profile):
    """A program such as `echo`, which no rule names."""

    def is_harmless(self, arguments: str, has_input: bool, sees_disk: bool) -> bool:
        return True


class _ChangesFolder(Profile):
    """`cd`, which is harmless if relative paths stay as quiet after it as they were before."""

    def __init__(self, paths: PathWatch) -> None:
        self._paths = paths

    def is_harmless(self, arguments: str, has_input: bool, sees_disk: bool) -> bool:
        return bool(_ONE_FOLDER.fullmatch(arguments)) and not self._paths.may_be_named_in(arguments.lower())


class _Ruled(Profile):
    """A program that is harmless unless its arguments could reach one of its rules."""

    def __init__(self, name: str, rules: RuleSet, paths: PathWatch | None, *, may_be_script: bool) -> None:
        self.writes_known_text = name in WRITES_FILES
        self._name = name
        self._paths = paths
        self._may_be_script = may_be_script
        self._may_wrap_git = name not in rules.index and name not in TAKES_TEXT
        self._destroys = name in access.DESTROYERS
        needs = {
            word: [rules.need(matcher) for matcher in matchers if not matcher.paths]
            for word, matchers in rules.index.get(name, {}).items()
        }
        self._general_needs = needs.pop(ANY_SUBCOMMAND, [])
        self._needs_by_subcommand = needs

    def is_harmless(self, arguments: str, has_input: bool, sees_disk: bool) -> bool:
        if self._may_be_script and (sees_disk or has_input):
            return False
        if sees_disk and self._destroys:
            return False
        flat = flattened(arguments)
        if self._may_wrap_git and "git" in flat and "git" in flat.split():
            return False
        if self._paths and self._may_reach_path(self._paths, arguments, flat):
            return False
        if self._general_needs and _meets_any(self._general_needs, flat, has_input):
            return False
        if self._needs_by_subcommand:
            for word in self._needs_by_subcommand.keys() & flat.split():
                if _meets_any(self._needs_by_subcommand[word], flat, has_input):
                    return False
        return True

    def _may_reach_path(self, paths: PathWatch, arguments: str, flat: str) -> bool:
        if self._name in _JOIN_PATHS and has_glob(flat):
            return True
        # The second test is slower, and is not misled by a quoted pattern such as `'.a // .b'`.
        return paths.may_be_named_in(flat) and (
            "<<" in arguments or paths.may_be_named_in(flattened(with_words_joined(arguments)))
        )


class _Git(_Ruled):
    """Git with a built-in subcommand, and no global option that could change what that does."""

    def __init__(self, rules: RuleSet, *, protects_branches: bool) -> None:
        super().__init__("git", rules, None, may_be_script=False)
        self._verbs = BUILTINS - ({"push", "send-pack"} if protects_branches else set())

    def is_harmless(self, arguments: str, has_input: bool, sees_disk: bool) -> bool:
        found = _GIT_VERB.match(arguments)
        if not found or found[1] not in self._verbs:
            return False
        verb, flat = found[1], flattened(arguments)
        if _GIT_RUNS.search(verb + flat) or (sees_disk and verb not in _NEVER_NEEDS_DISK):
            return False
        needs = self._general_needs + self._needs_by_subcommand.get(verb, [])
        return not _meets_any(needs, flat, has_input)


def _meets_any(needs: list[Need], flat: str, has_input: bool) -> bool:
    for need in needs:  # noqa: SIM110 - `any` takes twice as long, and this runs for most commands
        if need.is_met(flat, has_input=has_input):
            return True
    return False


class Profiles:
    def __init__(self, rules: RuleSet, unusual_home: str, *, protects_branches: bool) -> None:
        """`unusual_home` is the home folder, if that is not where a `PathWatch` expects one."""
        self._rules = rules
        self._protects_branches = protects_branches
        # The home folder, those above it and any glob in it hold guarded paths, as this pattern's do.
        any_patterns = [PathPattern.parse(f"{unusual_home}/.guarded")] if unusual_home else []
        read_patterns = list(any_patterns)
        for matcher in rules.matchers:
            for guarded in matcher.paths:
                any_patterns += guarded.patterns.included
                if Access.READ in guarded.accesses:
                    read_patterns += guarded.patterns.included
        self.any_path, self._read_path = PathWatch(any_patterns), PathWatch(read_patterns)
        self.of = lru_cache(maxsize=_KEPT_PROFILES)(self._profile)

    def _profile(self, program: str) -> Profile:
        if program == "cd":
            return _ChangesFolder(self.any_path)
        if program in ("git", "/usr/bin/git"):
            return _Git(self._rules, protects_branches=self._protects_branches)
        name = program.rpartition("/")[2].lower().removesuffix(".exe")
        if name in SHELL_WORDS or is_modelled(name) or is_git(name) or name.startswith("mkfs"):
            return Profile()
        if name in access.WRITERS and name not in _CHANGES_ONLY_NAMED:
            return Profile()
        if program in TAKES_TEXT and program not in self._rules.index and program not in access.WRITERS:
            return _TakesText()
        return _Ruled(name, self._rules, self._paths_of(name), may_be_script="/" in program)

    def _paths_of(self, name: str) -> PathWatch | None:
        if name in access.WRITERS:
            return self.any_path
        return self._read_path if name in access.READERS else None

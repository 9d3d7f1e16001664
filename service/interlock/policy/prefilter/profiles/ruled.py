"""The profiles of programs that are harmless unless their arguments could reach one of their rules."""

import re
from itertools import chain
from typing import NamedTuple

from interlock.model.regex_set import RegexSet
from interlock.model.text import has_glob
from interlock.policy.matching import RuleMatcher
from interlock.policy.needs import flattened
from interlock.policy.prefilter.plain_text import with_words_joined
from interlock.policy.prefilter.profiles.profile import ONLY_PIPED, Profile
from interlock.policy.rule_set import ANY_SUBCOMMAND, RuleSet
from interlock.policy.unknown_programs import TAKES_TEXT
from interlock.readers.programs import access
from interlock.readers.programs.access import conventions
from interlock.readers.programs.git.options import BUILTINS, MAY_LOSE_WORK
from interlock.readers.programs.git.outputs import OUTPUT_OPTION, WRITING_SUBCOMMANDS
from interlock.readers.programs.git.reading import LAUNCHING_OPTIONS, LAUNCHING_SUBCOMMANDS
from interlock.readers.programs.launching import is_launcher
from interlock.readers.programs.outputs import WRITES_FILES

_CHANGES_ONLY_NAMED = frozenset("> sed tee rm rmdir touch mkdir cp mv chmod uniq xxd curl json.tool".split())
"""Of the programs that change files, those that touch none whose name is not among their arguments."""
_JOIN_PATHS = ("cp", "mv", "curl")
"""These put one argument's name in another's folder."""
_TAKE_AN_EXPRESSION = frozenset("sed grep egrep fgrep rg jq".split())
_QUOTED_FIRST_OPERAND = re.compile(
    r"""(?: -[acilnorsvwEFHPR]++)* (?:'[^']*+'|"(?!\$)(?:[^"\\]++|\\.)*+")(?![^ ])"""
)
_OPTION_WITH_EXPRESSION = re.compile(r"\s-(?:[a-z0-9]*[ef]|-(?:e|f|reg))")
_SUBCOMMAND = re.compile(r" +([a-z][a-z0-9:._-]*+)(?![^ \t])")
_WRITES_OR_LAUNCHES = re.compile(f"{OUTPUT_OPTION}|{LAUNCHING_OPTIONS}").search
_ASKS_FOR_REPOSITORY = re.compile(r'-C "?\.\.|show-(?:toplevel|cdup)').search
"""The reader asks the disk where these lead."""
_PUSHES = ("push", "send-pack")
_GIT_VERB = re.compile(r"""(?: -C (?:[\w./~-]+|"[\w./ -]+")| --no-pager)* ([a-z-]+)(?![^ \t])""")
_ONLY_SHOWS = re.compile(
    r"""
    (?: (?: branch | tag ) (?: [ ]-[alrv]++ | [ ]--(?: all | list | show-current ) )*+
      | (?: stash | worktree ) [ ]list
      | remote (?: [ ]-v | [ ]get-url[ ]\w++ )?
      | config (?: [ ]--(?: get | global | list | local | show-origin ) )*+ (?: [ ]\w[\w.-]*+ )?
    )
    (?: [ ]2>&1 | [ ]2>/dev/null )? [ ]*+
    """,
    re.VERBOSE,
)
"""The everyday forms in which a subcommand that can change things changes nothing."""


class Guarded(NamedTuple):
    """All that a policy guards."""

    rules: RuleSet
    any_path: RegexSet
    read_path: RegexSet
    """Only the paths that may not be read."""
    protects_branches: bool


class Ruled(Profile):
    def __init__(
        self, name: str, guarded: Guarded, *, may_be_script: bool = False, passed_check: str | None = None
    ) -> None:
        """`passed_check` names a check that is known to find nothing."""
        rules = guarded.rules
        self.writes_known_text = name in WRITES_FILES
        self._name = name
        self._guarded = guarded
        self._may_be_script = may_be_script
        self._may_wrap_git = not (name in rules.index or name in TAKES_TEXT or is_launcher(name))
        self._writes = name in access.WRITERS
        self._touches_files = self._writes or name in access.READERS
        by_word = {
            word: _decided_by_words(matchers, passed_check)
            for word, matchers in rules.index.get(name, {}).items()
        }
        general = by_word.pop(ANY_SUBCOMMAND, [])
        self._general_needs = rules.needs(*general)
        self._needs_by_subcommand = {word: rules.needs(*general, *own) for word, own in by_word.items()}
        self._all_needs = rules.needs(*general, *chain.from_iterable(by_word.values()))

    def compile(self) -> None:
        """Do now what the first tests would."""
        for needs in (self._general_needs, self._all_needs, *self._needs_by_subcommand.values()):
            if needs:
                needs.compile()

    def is_harmless(self, arguments: str, fed: str, sees_disk: bool) -> bool:
        if self._may_be_script and (sees_disk or fed not in ("", ONLY_PIPED)):
            return False
        flat = flattened(arguments)
        if self._may_wrap_git and "git" in flat and "git" in flat.split():
            return False
        if sees_disk and conventions.may_write(self._name, flat):
            return False
        if self._touches_files and self._may_reach_file(arguments, flat, sees_disk):
            return False
        needs = self._all_needs
        if self._needs_by_subcommand and (subcommand := _SUBCOMMAND.match(arguments)):
            needs = self._needs_by_subcommand.get(subcommand[1], self._general_needs)
        return not (needs and needs.is_any_met(flat, bool(fed)))

    def _may_reach_file(self, arguments: str, flat: str, sees_disk: bool) -> bool:
        name, paths = self._name, self._guarded.read_path
        if self._writes and access.may_change(name, flat):
            if name not in _CHANGES_ONLY_NAMED or (sees_disk and name in access.DESTROYERS):
                return True
            if name in _JOIN_PATHS and has_glob(flat):
                return True
            paths = self._guarded.any_path
        if not paths.found_in(flat):
            return False
        # This second test is slower, and is not misled by a quoted pattern such as `'.a // .b'`.
        if name in _TAKE_AN_EXPRESSION and not _may_write_by_script(name, flat):
            arguments = _without_expression(arguments)
        return "<<" in arguments or bool(paths.found_in(flattened(with_words_joined(arguments))))


def _decided_by_words(matchers: list[RuleMatcher], passed_check: str | None) -> list[RuleMatcher]:
    """A rule with paths is left to the path watches."""
    return [each for each in matchers if not each.paths and each.rule.check != passed_check]


def _may_write_by_script(program: str, flat: str) -> bool:
    """Such as `sed 'w FILE'`. Without their dashes, options such as `-i` do not count."""
    return access.may_change(program, flat.replace("-", " "))


def _without_expression(arguments: str) -> str:
    """The first operand of `sed` or `grep` is no path, unless an option gives the expression."""
    found = _QUOTED_FIRST_OPERAND.match(arguments)
    if not found:
        return arguments
    rest = arguments[found.end() :]
    return arguments if _OPTION_WITH_EXPRESSION.search(flattened(rest)) else rest


class Git(Ruled):
    """Git with a built-in subcommand, and no global option that could change what that does."""

    def __init__(self, guarded: Guarded) -> None:
        # That check finds nothing in a built-in subcommand with no expansion.
        super().__init__("git", guarded, passed_check="unknown-verb")

    def is_harmless(self, arguments: str, fed: str, sees_disk: bool) -> bool:
        found = _GIT_VERB.match(arguments)
        if not found or (verb := found[1]) not in BUILTINS or verb in WRITING_SUBCOMMANDS:
            return False
        flat = flattened(arguments[found.start(1) :])
        may_lose_work = sees_disk and (verb in MAY_LOSE_WORK or (verb == "commit" and "--am" in flat))
        may_do_more = may_lose_work or verb in LAUNCHING_SUBCOMMANDS
        if may_do_more and not _ONLY_SHOWS.fullmatch(arguments, found.start(1)):
            return False
        if verb in _PUSHES and (sees_disk or self._guarded.protects_branches):
            return False
        if sees_disk and _ASKS_FOR_REPOSITORY(arguments):
            return False
        if "--" in flat and _WRITES_OR_LAUNCHES(flat):
            return False
        needs = self._needs_by_subcommand.get(verb, self._general_needs)
        return not (needs and needs.is_any_met(flat, bool(fed)))

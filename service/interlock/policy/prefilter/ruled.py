"""The profiles of programs that are harmless unless their arguments could reach one of their rules."""

import re
from typing import NamedTuple

from interlock.model.text import has_glob
from interlock.policy.needs import Need, flattened
from interlock.policy.prefilter.paths import PathWatch
from interlock.policy.prefilter.plain_text import with_words_joined
from interlock.policy.prefilter.profile import ONLY_PIPED, Profile
from interlock.policy.rule_set import ANY_SUBCOMMAND, RuleSet
from interlock.policy.unknown_programs import TAKES_TEXT
from interlock.readers.programs import access
from interlock.readers.programs.git import reading as git
from interlock.readers.programs.git.options import BUILTINS, MAY_LOSE_WORK, SUBCOMMANDS
from interlock.readers.programs.git.outputs import may_write_output
from interlock.readers.programs.launching import is_launcher
from interlock.readers.programs.outputs import WRITES_FILES

_CHANGES_ONLY_NAMED = frozenset("> sed tee rm rmdir touch mkdir cp mv chmod uniq curl json.tool".split())
"""Of the programs that change files, those that touch none whose name is not among their arguments."""
_JOIN_PATHS = ("cp", "mv", "curl")
"""These put one argument's name in another's folder."""
_TAKE_AN_EXPRESSION = frozenset("sed grep egrep fgrep rg jq".split())
_QUOTED_FIRST_OPERAND = re.compile(
    r"""(?: -[acilnorsvwEFHPR]++)* (?:'[^']*+'|"(?!\$)(?:[^"\\]++|\\.)*+")(?![^ ])"""
)
_OPTION_WITH_EXPRESSION = re.compile(r"\s-(?:[a-z0-9]*[ef]|-(?:e|f|reg))")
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
    any_path: PathWatch
    read_path: PathWatch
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
        needs = {
            word: [
                rules.need(matcher)
                for matcher in matchers
                if not (matcher.paths or matcher.rule.check == passed_check)
            ]
            for word, matchers in rules.index.get(name, {}).items()
        }
        self._general_needs = needs.pop(ANY_SUBCOMMAND, [])
        self._needs_by_subcommand = needs

    def is_harmless(self, arguments: str, fed: str, sees_disk: bool) -> bool:
        if self._may_be_script and (sees_disk or fed not in ("", ONLY_PIPED)):
            return False
        flat = flattened(arguments)
        if self._may_wrap_git and "git" in flat and "git" in flat.split():
            return False
        if self._touches_files and self._may_reach_file(arguments, flat, sees_disk):
            return False
        if self._general_needs and _meets_any(self._general_needs, flat, fed):
            return False
        if self._needs_by_subcommand:
            for word in self._needs_by_subcommand.keys() & flat.split():
                if _meets_any(self._needs_by_subcommand[word], flat, fed):
                    return False
        return True

    def _may_reach_file(self, arguments: str, flat: str, sees_disk: bool) -> bool:
        name, paths = self._name, self._guarded.read_path
        if self._writes and access.may_change(name, flat):
            if name not in _CHANGES_ONLY_NAMED or (sees_disk and name in access.DESTROYERS):
                return True
            if name in _JOIN_PATHS and has_glob(flat):
                return True
            paths = self._guarded.any_path
        if not paths.may_be_named_in(flat):
            return False
        # This second test is slower, and is not misled by a quoted pattern such as `'.a // .b'`.
        if name in _TAKE_AN_EXPRESSION:
            arguments = _without_expression(arguments)
        return "<<" in arguments or paths.may_be_named_in(flattened(with_words_joined(arguments)))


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
        super().__init__("git", guarded)
        self._needs_by_verb = {
            verb: self._general_needs + self._needs_by_subcommand.get(verb, []) for verb in BUILTINS
        }

    def is_harmless(self, arguments: str, fed: str, sees_disk: bool) -> bool:
        found = _GIT_VERB.match(arguments)
        if not found or (verb := found[1]) not in BUILTINS:
            return False
        flat = flattened(arguments[found.start(1) :])
        if may_write_output(verb, flat):
            return False
        may_lose_work = verb in MAY_LOSE_WORK or (verb == "commit" and "--am" in flat)
        may_do_more = git.may_launch(verb, flat) or (sees_disk and may_lose_work)
        if may_do_more and not _ONLY_SHOWS.fullmatch(arguments, found.start(1)):
            return False
        if verb in _PUSHES and (sees_disk or self._guarded.protects_branches):
            return False
        return not _meets_any(self._needs_by_verb[verb], flat, fed if verb in SUBCOMMANDS else "")


def _meets_any(needs: list[Need], flat: str, fed: str) -> bool:
    has_input = bool(fed)
    for need in needs:  # noqa: SIM110 - `any` takes twice as long, and this runs for most commands
        if need.is_met(flat, has_input):
            return True
    return False

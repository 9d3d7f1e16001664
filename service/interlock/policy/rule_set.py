"""Rules, exceptions and option tables, indexed by program."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, cached_property

from interlock.model.effects import Access, FileEffect
from interlock.model.text import has_glob
from interlock.policy.matching import ExemptionMatcher, RuleMatcher
from interlock.policy.needs import Need, Needs, flattened, names_paths, need_of
from interlock.policy.path_patterns import PathPatterns
from interlock.policy.rules import Exemption, Rule
from interlock.readers.programs.git.options import SUBCOMMANDS
from interlock.readers.programs.options import Options, Parsed

ANY_SUBCOMMAND = ""

_NO_TABLE = Options()
_PROGRAM_WORD = re.compile(r"[\w.+-]+|[<>]")


class RuleSet:
    """It is immutable, and so safe to share between threads."""

    def __init__(
        self,
        rules: Iterable[Rule],
        exceptions: Iterable[Exemption],
        tables: Mapping[str, Options],
        *,
        takes_shortcuts: bool = False,
    ) -> None:
        rules, exceptions = list(rules), list(exceptions)
        self.tool_rules = [rule for rule in rules if rule.tool]
        self.tool_exceptions = [exception for exception in exceptions if exception.tool]
        self.matchers = [RuleMatcher(rule) for rule in rules if not rule.tool]
        self.exceptions = [ExemptionMatcher(exception) for exception in exceptions if not exception.tool]
        self.index = _index(self.matchers)
        """By program, and then by the first word of the subcommand."""
        self.needs = cache(self._needs)
        self._need = cache(self._need_of)
        self._tables = tables
        self._takes_shortcuts = takes_shortcuts

    def table(self, program: str) -> Options:
        return self._tables.get(program, _NO_TABLE)

    def candidates(self, program: str, parsed: Parsed) -> list[RuleMatcher]:
        """The rules that could match a run of `program`."""
        by_word = self.index.get(program)
        if by_word is None:
            return []
        found = by_word.get(ANY_SUBCOMMAND, [])
        for at, word in enumerate(parsed.operands):
            if word:
                found = found + by_word.get(word.lower(), [])
            if at not in parsed.doubtful:  # Otherwise the word may be an option's value.
                break
        # Only programs with subcommands are sure to stop at `--help`: BSD's rm does not.
        if parsed.is_on("--help"):
            return [matcher for matcher in found if not matcher.rule.subcommand]
        return found

    def may_be_guarded(self, files: list[FileEffect], home: str) -> list[FileEffect]:
        """Those of `files` that may reach a rule's paths. One test stands for all the rules."""
        if not (files and self._takes_shortcuts):
            return files
        return [effect for effect in files if self.all_paths[effect.access].are_reached_by(effect, home)]

    def compile(self) -> None:
        """Do now what the first calls would."""
        for matcher in self.matchers:
            matcher.compile()
        for table in (*self._tables.values(), *SUBCOMMANDS.values()):
            table.name("--help")  # A table is indexed when it is first asked.
        for patterns in self.all_paths.values():
            patterns.compile()

    @cached_property
    def all_paths(self) -> dict[Access, PathPatterns]:
        guarded = [each for matcher in self.matchers for each in matcher.paths]
        return {
            access: PathPatterns.union(each.patterns for each in guarded if access in each.accesses)
            for access in Access
        }

    def named_in(self, text: str) -> list[Rule]:
        """The rules whose words are all somewhere in `text`. This is for text that cannot be read."""
        flat = flattened(text)
        words = set(_PROGRAM_WORD.findall(flat))
        words |= {word.partition(".")[0] for word in words}
        named = []
        for matcher in self.matchers:
            needs = None if words.isdisjoint(matcher.programs) else self.needs(matcher)
            if not (needs and needs.is_any_met(flat, has_input=False)):
                continue
            if not matcher.paths or names_paths(matcher, flat):
                named.append(matcher.rule)
        return named

    def _needs(self, *matchers: RuleMatcher) -> Needs | None:
        """What a text must have for one of these rules to match it."""
        return Needs(list(map(self._need, dict.fromkeys(matchers)))) if matchers else None

    def _need_of(self, matcher: RuleMatcher) -> Need:
        tables = [self.table(program) for program in matcher.programs if program != "git"]
        if "git" in matcher.programs:
            verbs = _first_words(matcher)
            if ANY_SUBCOMMAND in verbs:
                tables += [*SUBCOMMANDS.values(), _NO_TABLE]
            else:
                tables += (SUBCOMMANDS.get(verb, _NO_TABLE) for verb in verbs)
        return need_of(matcher, tables)


def _index(matchers: list[RuleMatcher]) -> dict[str, dict[str, list[RuleMatcher]]]:
    index: dict[str, dict[str, list[RuleMatcher]]] = defaultdict(dict)
    for matcher in matchers:
        words = _first_words(matcher)
        for program in matcher.programs:
            for word in words:
                index[program].setdefault(word, []).append(matcher)
    return dict(index)


def _first_words(matcher: RuleMatcher) -> set[str]:
    words = {word.lower() for globs in matcher.shape.subcommands for word in globs[0].split("|")}
    return {ANY_SUBCOMMAND} if not words or any(map(has_glob, words)) else words

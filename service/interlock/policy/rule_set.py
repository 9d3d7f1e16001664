"""Rules and exceptions, indexed by program."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import chain

from interlock.policy.matching import ExemptionMatcher, RuleMatcher
from interlock.policy.prefilter.needs import reader_needs, rule_needs
from interlock.policy.prefilter.screen import Screen
from interlock.policy.rules import Exemption, Rule
from interlock.readers.programs.git.options import BUILTINS, SUBCOMMANDS
from interlock.readers.programs.options import Options


class RuleSet:
    """Rules, exceptions and option tables, indexed. It is immutable, and so safe to share between threads."""

    def __init__(self, rules: Iterable[Rule], exemptions: Iterable[Exemption], tables: Mapping[str, Options]):
        matchers = [RuleMatcher(rule) for rule in rules]
        self._needs = {matcher: list(rule_needs(matcher, tables)) for matcher in matchers}
        self.screen = Screen([*reader_needs(), *chain(*self._needs.values())])
        self.tables = tables
        self.exemptions = [ExemptionMatcher(exemption) for exemption in exemptions]
        index: dict[str, dict[str, list[RuleMatcher]]] = defaultdict(lambda: defaultdict(list))
        for matcher in matchers:
            firsts = {word.lower() for words in matcher.shape.subcommands for word in words[0].split("|")}
            keys = firsts if firsts and not re.search(r"[*?[]", "".join(firsts)) else {""}
            for program in matcher.programs:
                for key in keys:
                    index[program.lower()][key].append(matcher)
        self.index = {program: dict(by_word) for program, by_word in index.items()}
        """By program, then by the first word of the subcommand; empty for rules that fix none."""
        git_rules = self.index.get("git", {})
        sees_every_verb = any(each.rule.check != "unknown-verb" for each in git_rules.get("", ()))
        self.idle_git_verbs = set() if sees_every_verb else BUILTINS - {*git_rules, *SUBCOMMANDS, "bisect"}
        self.path_programs = {name for each in matchers if each.paths for name in each.programs}
        self.file_programs = index.keys() - {
            name for each in matchers if not each.paths for name in each.programs
        }
        """Those, such as `cat`, whose rules are all about certain files."""

    @cached_property
    def rule_screen(self) -> Screen:
        return Screen([*chain(*self._needs.values())])

    @cached_property
    def path_screen(self) -> Screen:
        return Screen([*chain(*(needs for matcher, needs in self._needs.items() if matcher.paths))])

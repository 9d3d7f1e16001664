"""What a text must contain for a rule to match it, worked out from the rule.

Quoting only hides characters, and adds none. So unless something in a text makes new words, each word
that a rule could see is in that text once it is `flattened`.
"""

import re
from collections.abc import Callable, Iterable
from functools import cached_property

from interlock.model.text import has_glob
from interlock.policy.matching import OptionPattern, RuleMatcher
from interlock.policy.path_patterns import PathPattern
from interlock.readers.programs.options import Options

_LITERAL_RUN = re.compile(r"[a-z0-9._-]+")
_BRACKETS = re.compile(r"\[[^]]*\]")
_WHOLE_WORD = "{0}(?<![a-z0-9]{0})(?![a-z0-9])"
"""The word comes first, which lets the search skip ahead to it."""
_ALWAYS = ""

_Finder = Callable[[str], object]


def flattened(text: str) -> str:
    """`text` in lower case, with no quotes or backslashes."""
    return text.lower().replace("\\\n", "").replace("'", "").replace('"', "").replace("\\", "")


def longest_literal(glob: str) -> str:
    """Some text that is in every word which `glob` matches. It may be empty."""
    runs: list[str] = _LITERAL_RUN.findall(_BRACKETS.sub("?", glob.lower()).partition("[")[0])
    return max(runs, key=len, default="")


class Need:
    """Tests flattened text for the subcommand, options and operands of one rule, in any order."""

    def __init__(self, matcher: RuleMatcher, tables: list[Options]) -> None:
        self.matcher = matcher
        self._tables = tables

    def is_met(self, text: str, has_input: bool = False) -> bool:
        """`has_input` says that the program may be given more to read than `text` spells out."""
        for finds in self._argument_finders:
            if not finds(text):
                return False
        if not has_input:
            for finds in self._check_finders:
                if not finds(text):
                    return False
        return True

    def names_paths(self, text: str) -> bool:
        """Whether `text` spells out a path that the rule guards, or the folder that it is in."""
        patterns = (pattern for guarded in self.matcher.paths for pattern in guarded.patterns.included)
        return any(_names_path(pattern, text) for pattern in patterns)

    def compile(self) -> None:
        """Do now what the first test would."""
        _ = self._argument_finders, self._check_finders

    @cached_property
    def _argument_finders(self) -> list[_Finder]:
        shape, rule = self.matcher.shape, self.matcher.rule
        regexes = [_option_regex(option, self._tables) for option in shape.options]
        for variable in rule.env:
            names = variable.partition("=")[0].lower().split("|")
            regexes.append(_any_of(rf"{re.escape(name)}\+?=" for name in names))
        if shape.subcommands:
            regexes.append(_any_of(_subcommand_regex(globs) for globs in shape.subcommands))
        if rule.operands and not self.matcher.paths:
            regexes.append(_argument_regex("|".join(rule.operands)))
        return _finders(regexes)

    @cached_property
    def _check_finders(self) -> list[_Finder]:
        check = self.matcher.check
        return _finders([_any_of(map(re.escape, check.words)), check.mentions]) if check else []


def _finders(regexes: list[str]) -> list[_Finder]:
    return [re.compile(regex, re.DOTALL).search for regex in regexes if regex != _ALWAYS]


def _any_of(regexes: Iterable[str]) -> str:
    choices = list(dict.fromkeys(regexes))
    return _ALWAYS if _ALWAYS in choices else "|".join(choices)


def _subcommand_regex(globs: list[str]) -> str:
    """The last word that has a literal is the most telling."""
    return next(filter(None, map(_word_regex, reversed(globs))), _ALWAYS)


def _word_regex(globs: str) -> str:
    regexes = []
    for glob in globs.lower().split("|"):
        literal = re.escape(longest_literal(glob))
        is_whole = glob.isascii() and glob.isalnum()
        regexes.append(_WHOLE_WORD.format(literal) if is_whole else literal)
    return _any_of(regexes)


def _argument_regex(globs: str) -> str:
    """A tilde or a glob can stand for text that the command does not show."""
    literals = _any_of(re.escape(longest_literal(glob)) for glob in globs.split("|"))
    return _any_of([literals, "~"]) if "/" in globs or has_glob(globs) else literals


def _option_regex(option: OptionPattern, tables: list[Options]) -> str:
    """Finds any spelling of an option: in a cluster, abbreviated, or under another name."""
    if option.value is not None and (value := _argument_regex(option.value)):
        return value
    regexes: list[str] = []
    for table in tables:
        names = set(map(table.name, option.spellings))
        spellings = names | {spelling for spelling, each in table.spellings.items() if each.name in names}
        regexes += (_spelling_regex(spelling, table, names) for spelling in sorted(spellings))
    return _any_of(regexes)


def _spelling_regex(spelling: str, table: Options, names: set[str]) -> str:
    if not spelling.startswith("--"):
        return rf"-(?<![a-z0-9-]-)[a-z0-9]*{re.escape(spelling[1:].lower())}"
    prefixes = (spelling[:end] for end in range(len("--x"), len(spelling)))
    shortest = next((prefix for prefix in prefixes if table.name(prefix) in names), spelling)
    return re.escape(shortest.lower().removeprefix("-" if table.single_dash else ""))


def _names_path(pattern: PathPattern, text: str) -> bool:
    literals = list(filter(None, map(longest_literal, pattern.names)))
    if len(literals) > 1 and re.search(rf"{re.escape(literals[-2])}/?(?![\w./-])", text):
        literals.pop()
    return all(literal in text for literal in literals)

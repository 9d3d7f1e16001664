"""What a text must contain for a rule to match it, worked out from the rule.

Quoting only hides characters, and adds none. So unless something in a text makes new words, each word
that a rule could see is in that text once it is `flattened`.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from interlock.model.regex_set import RegexSet, literally
from interlock.model.text import has_glob
from interlock.policy.matching import OptionPattern, RuleMatcher
from interlock.policy.path_patterns import PathPattern
from interlock.readers.programs.options import Options

_LITERAL_RUN = re.compile(r"[a-z0-9._-]+")
_LITERAL_PATH = re.compile(r"[a-z0-9._/-]+")
_BRACKETS = re.compile(r"\[[^]]*\]")
_WHOLE_WORD = "(?:^|[^a-z0-9]){0}(?:[^a-z0-9]|$)"
_TILDE = r"(?:^|[\s=:>])~(?:[^0-9]|$)"
_ALWAYS = ""


def flattened(text: str) -> str:
    """`text` in lower case, with no quotes or backslashes."""
    return text.lower().replace("\\\n", "").replace("'", "").replace('"', "").replace("\\", "")


def longest_literal(glob: str, run: re.Pattern[str] = _LITERAL_RUN) -> str:
    """Some text that is in every word which `glob` matches. It may be empty."""
    runs: list[str] = run.findall(_BRACKETS.sub("?", glob.lower()).partition("[")[0])
    return max(runs, key=len, default="")


class Need(NamedTuple):
    """Regular expressions that must all be in a text, in any order."""

    arguments: tuple[str, ...]
    """For a rule's subcommand, options and operands."""
    check: tuple[str, ...] = ()
    """For its check, unless that may be given more than the text spells out."""


class Needs:
    """Tests flattened text for several needs at once."""

    def __init__(self, needs: Sequence[Need]) -> None:
        regexes = dict.fromkeys(regex for need in needs for regex in need.arguments + need.check)
        places = {regex: place for place, regex in enumerate(regexes)}
        self._regexes = RegexSet(regexes)
        self._with_input = [frozenset(places[regex] for regex in need.arguments) for need in needs]
        self._without_input = [
            frozenset(places[regex] for regex in need.arguments + need.check) for need in needs
        ]

    def is_any_met(self, flat: str, has_input: bool) -> bool:
        """`has_input` says that the program may be given more than `flat` spells out."""
        found = set(self._regexes.found_in(flat) or ())
        return any(map(found.issuperset, self._with_input if has_input else self._without_input))

    def compile(self) -> None:
        """Do now what the first test would."""
        self._regexes.compile()


def need_of(matcher: RuleMatcher, tables: list[Options]) -> Need:
    """`tables` are those of the rule's programs, which say how else its options can be spelled."""
    shape, rule, check = matcher.shape, matcher.rule, matcher.check
    regexes = [_option_regex(option, tables) for option in shape.options]
    regexes += (_argument_regex(option.value) for option in shape.options if option.value is not None)
    for variable in rule.env:
        names = variable.partition("=")[0].lower().split("|")
        regexes.append(_any_of(rf"{literally(name)}\+?=" for name in names))
    if shape.subcommands:
        regexes.append(_any_of(_subcommand_regex(globs) for globs in shape.subcommands))
    if rule.operands and not matcher.paths:
        regexes.append(_argument_regex("|".join(rule.operands)))
    for_check = [_any_of(map(literally, check.words)), check.mentions] if check else []
    return Need(tuple(filter(None, regexes)), tuple(filter(None, for_check)))


def names_paths(matcher: RuleMatcher, flat: str) -> bool:
    """Whether a text spells out a path that a rule guards, or the folder that it is in."""
    patterns = (pattern for guarded in matcher.paths for pattern in guarded.patterns.included)
    return any(_names_path(pattern, flat) for pattern in patterns)


def _any_of(regexes: Iterable[str]) -> str:
    choices = list(dict.fromkeys(regexes))
    return _ALWAYS if _ALWAYS in choices else "|".join(choices)


def _subcommand_regex(globs: list[str]) -> str:
    """The last word that has a literal is the most telling."""
    return next(filter(None, map(_word_regex, reversed(globs))), _ALWAYS)


def _word_regex(globs: str) -> str:
    regexes = []
    for glob in globs.lower().split("|"):
        literal = literally(longest_literal(glob))
        is_whole = glob.isascii() and glob.isalnum()
        regexes.append(_WHOLE_WORD.format(literal) if is_whole else literal)
    return _any_of(regexes)


def _argument_regex(globs: str) -> str:
    """A tilde or a glob can stand for text that the command does not show."""
    literals = _any_of(literally(longest_literal(glob, _LITERAL_PATH)) for glob in globs.split("|"))
    return _any_of([literals, _TILDE]) if "/" in globs or has_glob(globs) else literals


def _option_regex(option: OptionPattern, tables: list[Options]) -> str:
    """Finds any spelling of an option: in a cluster, abbreviated, or under another name."""
    regexes: list[str] = []
    for table in tables:
        names = set(map(table.name, option.spellings))
        spellings = names | {spelling for spelling, each in table.spellings.items() if each.name in names}
        regexes += (_spelling_regex(spelling, table, names) for spelling in sorted(spellings))
    return _any_of(regexes)


def _spelling_regex(spelling: str, table: Options, names: set[str]) -> str:
    if not spelling.startswith("--"):
        return rf"(?:^|[^a-z0-9-])-[a-z0-9]*{literally(spelling[1:].lower())}"
    prefixes = (spelling[:end] for end in range(len("--x"), len(spelling)))
    shortest = next((prefix for prefix in prefixes if table.name(prefix) in names), spelling)
    return literally(shortest.lower().removeprefix("-" if table.single_dash else ""))


def _names_path(pattern: PathPattern, text: str) -> bool:
    literals = list(filter(None, map(longest_literal, pattern.names)))
    if not all(literal in text for literal in literals[:-1]):
        return False
    names_folder = len(literals) > 1 and re.search(rf"{re.escape(literals[-2])}/?(?![\w./-])", text)
    return bool(names_folder) or "".join(literals[-1:]) in text

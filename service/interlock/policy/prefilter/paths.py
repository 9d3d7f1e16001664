"""Whether some text may name a guarded path, or a folder that holds one."""

import re
from collections.abc import Callable, Iterable
from functools import cache

import ahocorasick

from interlock.model.text import has_glob
from interlock.policy.needs import longest_literal
from interlock.policy.path_patterns import ROOT, PathPattern

_NAME_CHARACTER = r"[\w.-]"
_END = r"(?![\w.-])"
_STARTS_WORD = r"(?<![\w.*?\]~/-]/)"
_HOME_FOLDER = r"(?:(?:var/+)?home|users)(?:/+[^\s/]+)?|root|var"
_WIDE_OR_WINDING = re.compile(
    rf"""
      \.\.(?<!\.\.\.)(?![\w.])                                  # Up, to who knows where.
    | ~(?<![\w}}^]~)                                            # Someone else's home.
    | /(?:{_STARTS_WORD}|(?<=-\w/))/*+ (?:\./+)*+
      (?: (?:{_HOME_FOLDER})? [/.]*+ (?![^\s:,;=])              # The root, or a home folder.
        | (?:(?:{_HOME_FOLDER})/+)? [^\s/]*[*?[] )              # A glob straight under one of those.
    """,
    re.VERBOSE,
)
"""Finds a path that may reach a guarded one without naming any part of it."""


class PathWatch:
    """It knows each pattern by one of its names, and looks for all of those in one pass."""

    def __init__(self, patterns: Iterable[PathPattern]) -> None:
        self._watches_everything = False
        self._is_empty = True
        first_names: dict[str, list[str]] = {}
        later_names: set[str] = set()
        for pattern in patterns:
            self._is_empty = False
            names = _from_first_literal(pattern)
            if not names:
                self._watches_everything = True
                continue
            key, rest = _key_and_rest(pattern, names)
            first_names.setdefault(key, []).append(rest)
            later_names.update(filter(None, map(longest_literal, names[1:])))
        self._first_names = _automaton({key: "|".join(rests) for key, rests in first_names.items()})
        self._later_names = _automaton(dict.fromkeys(later_names, ""))

    def may_be_named_in(self, text: str) -> bool:
        """`text` is flattened, and has the home folder in place of `~`. A relative path must start somewhere
        of which this says no.
        """
        if self._is_empty:
            return False
        if self._watches_everything or _WIDE_OR_WINDING.search(text):
            return True
        for end, rest in self._first_names.iter(text):
            if _matcher(rest)(text, end + 1):
                return True
        # A glob may stand for a pattern's first name, if a later one is written out.
        return has_glob(text) and any(self._later_names.iter(text))


def _from_first_literal(pattern: PathPattern) -> tuple[str, ...]:
    for at, name in enumerate(pattern.names):
        if longest_literal(name):
            return pattern.names[at:] if pattern.start == "" or at == 0 else ()
        if name.strip("*?"):  # It has only characters that `longest_literal` leaves out.
            break
    return ()


def _key_and_rest(pattern: PathPattern, names: tuple[str, ...]) -> tuple[str, str]:
    """Text that each path which reaches the pattern has, and a regular expression for what must follow it."""
    key = longest_literal(names[0])
    if key != names[0]:
        return key, ""
    return ("/" + key if pattern.start == ROOT else key), _may_go_on_as(names[1:])


def _may_go_on_as(names: tuple[str, ...]) -> str:
    """After one whole name: the path ends here, or it goes on with a glob or with the next of `names`."""
    if not names:
        return _END
    start = re.split(r"[^\w.-]", names[0], maxsplit=1)[0]
    following = re.escape(start) + (_may_go_on_as(names[1:]) if start == names[0] else "")
    return rf"{_END}(?:/+\.(?![\w.-]))*+(?:/*+{_END}|/++(?:{_NAME_CHARACTER}*+[*?[]|{following}))"


@cache
def _matcher(regex: str) -> Callable[[str, int], object]:
    return re.compile(regex).match


def _automaton(values: dict[str, str]) -> ahocorasick.Automaton:
    automaton = ahocorasick.Automaton()
    for key, value in (values or {"\0": ""}).items():  # An empty automaton cannot be searched.
        automaton.add_word(key, value)
    automaton.make_automaton()
    return automaton

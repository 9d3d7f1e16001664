"""Seeking many regular expressions at once."""

from collections.abc import Iterable
from functools import cached_property

import re2


class RegexSet:
    """Regular expressions for RE2, which has no lookaround. One pass over a text, in linear time, tries all.

    A set that has compiled cannot fail to finish a search, so finding nothing means that nothing is there.
    """

    def __init__(self, regexes: Iterable[str]) -> None:
        self._regexes = list(regexes)

    def found_in(self, text: str) -> list[int] | None:
        """The places in the set of those that are somewhere in `text`, or None if none is."""
        places: list[int] | None = self._compiled.Match(text.encode("utf-8", "replace"))
        return places

    def compile(self) -> None:
        """Do now what the first search would."""
        self.found_in("")

    @cached_property
    def _compiled(self) -> re2.Set:
        options = re2.Options()
        options.dot_nl = True
        compiled = re2.Set.SearchSet(options)
        for regex in self._regexes:
            compiled.Add(regex)
        compiled.Compile()
        return compiled


def literally(text: str) -> str:
    """The regular expression that finds `text` itself."""
    regex: str = re2.escape(text)
    return regex

"""Paths that may hold globs and unknown text."""

import posixpath
import re

from interlock.model.paths import is_within
from interlock.model.text import UNKNOWN, escape_globs, pattern_of

_WILDCARD = re.compile(rf"[*?[{UNKNOWN}]")


def live_pattern(word: str) -> str:
    """The glob that the shell would expand for this word, or nothing if it would not."""
    pattern = pattern_of(word)
    return "" if pattern == escape_globs(word) else str(pattern)


def known_part(path: str) -> str:
    """The longest path that surely is, or holds, whatever `path` names. It is empty if there is none."""
    wildcard = _WILDCARD.search(path)
    return posixpath.dirname(path[: wildcard.start()]) if wildcard else path


def may_overlap(first: str, second: str) -> bool:
    first, second = known_part(first), known_part(second)
    return is_within(first, second) or is_within(second, first)

"""Working out `[ ]` and `[[ ]]`, where the text decides them. None means that it does not."""

import operator
import re
from collections.abc import Callable
from fnmatch import fnmatchcase

from interlock.model.text import UNKNOWN, Arg, has_glob, is_exact, pattern_of
from interlock.readers.shell.expand.operators import LONGEST_MATCHED

TESTS = frozenset({"[", "test", "true", "false", ":"})

_INTEGER = re.compile(r"-?[0-9]{1,18}")
_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "-eq": operator.eq,
    "-ne": operator.ne,
    "-lt": operator.lt,
    "-le": operator.le,
    "-gt": operator.gt,
    "-ge": operator.ge,
}
_BEYOND_FNMATCH = re.compile(r"\[[:^]|\\")

_Test = Callable[[list[Arg]], bool | None]


def run_test(argv: list[Arg]) -> bool | None:
    """Whether one of `TESTS` succeeds."""
    if argv[0] in ("true", "false", ":"):
        return argv[0] != "false"
    words = argv[1:-1] if argv[0] == "[" else argv[1:]
    if len(words) <= 3:
        return _simple(words, matches_globs=False)
    return _joined(words, "-o", "-a", lambda part: _simple(part, matches_globs=False))


def double_brackets(words: list[Arg]) -> bool | None:
    return _joined(words, "||", "&&", lambda part: _simple(part, matches_globs=True))


def _joined(words: list[Arg], either: str, both: str, test: _Test) -> bool | None:
    if "(" in words:
        return None
    results: list[bool | None] = []
    for alternative in _split(words, either):
        parts = [test(part) for part in _split(alternative, both)]
        if False in parts:
            results.append(False)
        else:
            results.append(None if None in parts else True)
    if True in results:
        return True
    return None if None in results else False


def _split(words: list[Arg], separator: str) -> list[list[Arg]]:
    groups: list[list[Arg]] = [[]]
    for word in words:
        if word == separator:
            groups.append([])
        else:
            groups[-1].append(word)
    return groups


def _simple(words: list[Arg], matches_globs: bool) -> bool | None:
    match words:
        case []:
            return False
        case [word] | ["-n", word]:
            return bool(word) if is_exact(word) else None
        case ["-z", word]:
            return not word if is_exact(word) else None
        case [left, "=" | "==" | "!=" as sign, right]:
            is_same = _matches(left, right) if matches_globs else _equals(left, right)
            return is_same if is_same is None or sign != "!=" else not is_same
        case [left, sign, right] if sign in _COMPARISONS:
            are_numbers = all(is_exact(word) and _INTEGER.fullmatch(word) for word in (left, right))
            return _COMPARISONS[sign](int(left), int(right)) if are_numbers else None
        case ["!", *rest] if len(rest) <= 3:
            result = _simple(rest, matches_globs)
            return None if result is None else not result
    return None


def _equals(left: Arg, right: Arg) -> bool | None:
    return left == right if is_exact(left) and is_exact(right) else None


def _matches(word: Arg, pattern: Arg) -> bool | None:
    glob = pattern_of(pattern)
    if not has_glob(glob):
        return _equals(word, pattern)
    if not is_exact(word) or UNKNOWN in glob or _BEYOND_FNMATCH.search(glob):
        return None
    if len(word) + len(glob) > LONGEST_MATCHED:
        return None
    matches = fnmatchcase(word, glob)
    return None if matches and not glob.strip("*") else matches  # An extended glob is read as `*` too.

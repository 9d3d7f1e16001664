"""Whether some text may name a guarded path, or a folder that holds one."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache

import ahocorasick

from interlock.model.text import has_glob
from interlock.policy.needs import longest_literal
from interlock.policy.path_patterns import ANYWHERE, ROOT, PathPattern

_END_OF_NAME = r"(?![\w.-])"
_GLOB_IN_NAME = r"[^\s/]*?[*?[]"
_HOME_FOLDER = r"(?:(?:var/+)?home|users)(?:/+[^\s/]+)?|root|var"
_goes_up = re.compile(r"\.\.(?<![\w.]\.\.)(?![\w.])|(?<!\S)-[a-z]+\.\.").search
_starts_wide = re.compile(
    rf"""
    /(?<![\w.*?\])/-]/) (?:/|\./)*+
    (?: (?:{_HOME_FOLDER})? [/.]*+ (?![^\s:,;=])        # The root, or a home folder.
      | (?:(?:{_HOME_FOLDER})/[/.]*)? {_GLOB_IN_NAME}   # A glob straight under one of those.
    )
    """,
    re.VERBOSE,
).search
_has_attached_path = re.compile(r" -[a-z]+/").search


class PathWatch:
    """It knows each pattern by one of its names, and looks for all of those in one pass."""

    def __init__(self, patterns: Iterable[PathPattern]) -> None:
        self._watches_everything = False
        first_names: dict[str, list[str]] = {}
        later_names: set[str] = set()
        for pattern in patterns:
            names = _from_first_literal(pattern)
            if not names:
                self._watches_everything = True
                continue
            key, rest = _key_and_rest(pattern, names)
            first_names.setdefault(key, []).append(rest)
            later_names.update(filter(None, map(longest_literal, names[1:])))
        self._first_names = _automaton({key: (key, "|".join(rests)) for key, rests in first_names.items()})
        self._later_names = _automaton(dict.fromkeys(later_names, True))

    def compile(self) -> None:
        """Do now what the first tests would."""
        for _, rest in self._first_names.values():
            _matcher(rest)

    def may_be_named_in(self, text: str) -> bool:
        """`text` is flattened. Its relative paths must start in a folder of which this says no."""
        if self._watches_everything or "~" in text or (".." in text and _goes_up(text)):
            return True
        if "/" in text and (_starts_wide(text) or _has_attached_path(text)):
            return True
        for last, (key, rest) in self._first_names.iter(text):
            if key[0] == "/" and _is_inside_path(text, last - len(key) + 1):
                continue
            if _matcher(rest)(text, last + 1):
                return True
        # A glob may stand for a pattern's first name, if a later one is written out.
        if has_glob(text):
            for last, _ in self._later_names.iter(text):
                if has_glob(text[: max(text.rfind("/", 0, last), 0)]):
                    return True
        return False


def _is_inside_path(text: str, slash: int) -> bool:
    """Whether a slash follows a folder's name, as the second does in `/home/dev`, and so is not the root."""
    before = text.rfind("/", 0, slash)
    return before >= 0 and text[before + 1 : slash].isalnum()


def _from_first_literal(pattern: PathPattern) -> tuple[str, ...]:
    for at, name in enumerate(pattern.names):
        if longest_literal(name):
            return pattern.names[at:] if pattern.start == ANYWHERE or at == 0 else ()
        if name.strip("*?"):  # It has only characters that `longest_literal` leaves out.
            break
    return ()


def _key_and_rest(pattern: PathPattern, names: tuple[str, ...]) -> tuple[str, str]:
    """Text that each path which reaches the pattern has, and a regular expression for what must follow it."""
    key = longest_literal(names[0])
    if names[0].startswith(f"{key} "):  # A quoted space may have been turned into `_`.
        return key, r"[ _*?[]"
    if key != names[0]:
        return key, ""
    return ("/" + key if pattern.start == ROOT else key), _may_go_on_as(names[1:])


def _may_go_on_as(names: tuple[str, ...]) -> str:
    """After one whole name: the path ends here, or it goes on with a glob or with the next of `names`."""
    if not names:
        return _END_OF_NAME
    start = re.split(r"[^\w.-]", names[0], maxsplit=1)[0]
    following = re.escape(start) + (_may_go_on_as(names[1:]) if start == names[0] else "")
    same_folder = rf"(?:/+\.{_END_OF_NAME})*+"
    return rf"{_END_OF_NAME}{same_folder}(?:/*+{_END_OF_NAME}|/++(?:{_GLOB_IN_NAME}|{following}))"


@cache
def _matcher(regex: str) -> Callable[[str, int], object]:
    return re.compile(regex).match


def _automaton(values: Mapping[str, object]) -> ahocorasick.Automaton:
    automaton = ahocorasick.Automaton()
    for key, value in (values or {"\0": ("\0", "")}).items():  # An empty automaton cannot be searched.
        automaton.add_word(key, value)
    automaton.make_automaton()
    return automaton

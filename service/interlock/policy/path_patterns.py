"""The globs with which a rule names paths, and whether an effect on files reaches one of them."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache, cached_property, lru_cache
from itertools import takewhile

from interlock.model.effects import Access, FileEffect
from interlock.model.paths import home_of, is_within
from interlock.model.text import FOUND, UNKNOWN, escape_globs, has_glob, pattern_of

ROOT, HOME, ANYWHERE = "/", "~/", ""
_ANY_DEPTH = "**"
_LONGEST_NAME = 255
"""No file system allows a longer one."""
_WILDCARDS = {"**": ".*", "*": f"[^/]{{0,{_LONGEST_NAME}}}", "?": "[^/]"}
_WILDCARD = re.compile(r"(\*\*|[*?])")
_GLOB_MARK = re.compile(r"[*?[\]]")

_Finder = Callable[[str], object]


@dataclass(frozen=True, slots=True)
class PathPattern:
    start: str
    """`ROOT`, `HOME` or `ANYWHERE`."""
    names: tuple[str, ...]
    """The globs between its slashes, in lower case."""

    @classmethod
    def parse(cls, text: str) -> "PathPattern":
        text = _from_home(text, home_of(text)).lower()
        start = (
            HOME if text == "~" else next(each for each in (ROOT, HOME, ANYWHERE) if text.startswith(each))
        )
        names = text.removeprefix(start.rstrip("/")).split("/")
        return cls(start, tuple(name for name in names if name not in ("", ".")))

    def regex(self, length: int | None = None) -> str:
        """Finds the pattern, or its first `length` names, in a path that starts with `/` or `~`."""
        start = {ROOT: "^", HOME: "^~", ANYWHERE: ""}[self.start]
        return start + "".join(f"/{_name_regex(name)}" for name in self.names[:length]) + r"\Z"

    def has_name(self, name: str) -> bool:
        """Whether a file's name fits one of this pattern's, other than a mere wildcard."""
        return any(_has_literal(wanted) and _name_test(wanted)(name) for wanted in self.names)

    def folder_regexes(self) -> list[str]:
        """Find the folders that hold what the pattern names, as far as it spells them out."""
        lengths = range(len(self.names))
        if self.start == ANYWHERE:
            return [self.regex(length) for length in lengths if any(map(_has_literal, self.names[:length]))]
        return [self.regex(length) for length in lengths]


class PathPatterns:
    """A pattern that starts with neither `/` nor `~/` matches in any folder, and one with `!` excludes."""

    def __init__(self, patterns: Iterable[str]) -> None:
        patterns = list(patterns)
        self.included = [PathPattern.parse(text) for text in patterns if not text.startswith("!")]
        self._excluded = [PathPattern.parse(text[1:]) for text in patterns if text.startswith("!")]

    @classmethod
    def union(cls, lists: Iterable["PathPatterns"]) -> "PathPatterns":
        """It excludes nothing, so whatever reaches one of `lists` reaches it too."""
        union = cls(())
        union.included = list(dict.fromkeys(pattern for each in lists for pattern in each.included))
        return union

    def are_reached_by(self, effect: FileEffect, home: str) -> bool:
        """Whether the effect is on a listed file, a folder that holds one, or a glob that may name one."""
        spellings = _spellings(effect.path, home)
        literals = [spelling.replace(FOUND, "") for spelling in spellings]
        if self._excluded and any(map(self._is_excluded, literals)):
            return False
        if any(map(self._is_included, literals)):
            return True
        if effect.is_recursive and self._holds_listed(effect, spellings, home):
            return True
        glob = pattern_of(effect.path)
        if FOUND not in glob and (not has_glob(glob) or glob == escape_globs(effect.path)):
            return False
        return any(self._may_name(spelling, effect) for spelling in _spellings(glob, home))

    def compile(self) -> None:
        """Do now what the first test would."""
        _ = self._is_included, self._is_excluded, self._is_folder, self._is_fixed_folder, self._is_any_name
        for pattern in self.included:
            for name in pattern.names:
                _name_test(name)

    def _holds_listed(self, effect: FileEffect, spellings: list[str], home: str) -> bool:
        if is_within(home, effect.path):
            spellings = [*spellings, "~"]
        is_project_folder = effect.access is Access.READ and not spellings[-1].startswith("~/.")
        # What tools keep secret in `~/.config` or `~/.docker` is not in a project's folder of that name.
        finder = self._is_fixed_folder if is_project_folder else self._is_folder
        if any(map(finder, spellings)):
            return True
        return effect.access is Access.READ and "~" in spellings and self._names_hidden_files

    def _may_name(self, glob: str, effect: FileEffect) -> bool:
        folder, _, last = glob.rpartition("/")
        if "*" in last and self._is_included(f"{folder}/{last.strip('*')}"):
            return True
        root, *names = glob.replace(FOUND, f"{_ANY_DEPTH}/").split("/")
        if self._is_excluded("/".join([root, *takewhile(lambda name: not has_glob(name), names)])):
            return False
        for pattern in self.included:
            if pattern.start == f"{root}/" and _may_be_path(names, pattern.names, effect.is_recursive):
                return True
        return self._may_end_in([name for name in names if name != _ANY_DEPTH], effect.is_recursive)

    def _may_end_in(self, names: list[str], is_recursive: bool) -> bool:
        """One of a pattern's names must be written out, or `cat *` would read every file that is listed."""
        for at, name in enumerate(names):
            if has_glob(name) or not self._is_any_name(name):
                continue
            for pattern in self.included:
                if pattern.start == ANYWHERE and pattern.has_name(name):
                    starts = range(at + 1)
                    if any(_may_be_path(names[start:], pattern.names, is_recursive) for start in starts):
                        return True
        return False

    # These are compiled on first use, since most calls need none.

    @cached_property
    def _is_included(self) -> _Finder:
        return _finder(pattern.regex() for pattern in self.included)

    @cached_property
    def _is_excluded(self) -> _Finder:
        return _finder(pattern.regex() for pattern in self._excluded)

    @cached_property
    def _is_folder(self) -> _Finder:
        return _finder(regex for pattern in self.included for regex in pattern.folder_regexes())

    @cached_property
    def _is_fixed_folder(self) -> _Finder:
        fixed = (pattern for pattern in self.included if not _is_hidden(pattern))
        return _finder(regex for pattern in fixed for regex in pattern.folder_regexes())

    @cached_property
    def _is_any_name(self) -> _Finder:
        names = (name for pattern in self.included for name in pattern.names if _has_literal(name))
        return _finder(rf"^{_name_regex(name)}\Z" for name in names)

    @cached_property
    def _names_hidden_files(self) -> bool:
        """Whether a pattern names what a home folder usually holds, such as `.ssh/*`."""
        return any(_is_hidden(pattern) and len(pattern.names) > 1 for pattern in self.included)


def _is_hidden(pattern: PathPattern) -> bool:
    return pattern.start == ANYWHERE and "".join(pattern.names).startswith(".")


@lru_cache(maxsize=16)  # Each rule asks about the same path in turn.
def _spellings(path: str, home: str) -> list[str]:
    """`path` in lower case with no slash at its end; then, if it is in anyone's home, also from `~`."""
    path = path.rstrip("/")
    spellings = (path, _from_home(path, home_of(path)), _from_home(path, home))
    return list(dict.fromkeys(spelling.lower() for spelling in spellings))


def _from_home(path: str, home: str) -> str:
    return "~" + path[len(home) :] if home != "/" and is_within(path, home) else path


def _finder(regexes: Iterable[str]) -> _Finder:
    """The choices are grouped by their first character, so that each is tried only where it could start."""
    groups: dict[str, list[str]] = {}
    for regex in dict.fromkeys(regexes):
        start = regex[0] if regex[0] in "^/" else ""
        groups.setdefault(start, []).append(regex.removeprefix(start))
    choices = (f"{start}(?:{'|'.join(rests)})" for start, rests in groups.items())
    return re.compile("|".join(choices) or "(?!)", re.DOTALL).search


def _name_regex(name: str) -> str:
    return "".join(_WILDCARDS.get(piece) or re.escape(piece) for piece in _WILDCARD.split(name))


@cache
def _name_test(name: str) -> _Finder:
    return re.compile(_name_regex(name), re.DOTALL).fullmatch


def _has_literal(name: str) -> bool:
    return bool(name.strip("*?"))


def _may_be_path(names: Sequence[str], wanted: Sequence[str], is_recursive: bool) -> bool:
    """Whether `names` may be a path that fits `wanted` or, if `is_recursive`, a folder above one."""
    places = {0}  # How much of `wanted` the names so far may stand for.
    for name in names:
        if name == _ANY_DEPTH:
            places = set(range(min(places), len(wanted) + 1))
            continue
        fitting = [place for place in places if place < len(wanted) and _may_be_name(name, wanted[place])]
        places = {place + 1 for place in fitting} | {
            place for place in fitting if _ANY_DEPTH in wanted[place]
        }
        if not places:
            return False
    return is_recursive or len(wanted) in places


def _may_be_name(name: str, wanted: str) -> bool:
    if UNKNOWN in name or len(name) > _LONGEST_NAME:
        return not _has_literal(wanted)
    if not has_glob(name):
        return bool(_name_test(wanted)(name))
    if wanted.startswith(".") and not name.startswith("."):  # The shell's globs leave hidden files out.
        return False
    if not _WILDCARD.search(wanted):
        return fnmatchcase(wanted, name)
    ours, theirs = _GLOB_MARK.split(name), _WILDCARD.split(wanted)
    starts_agree = ours[0].startswith(theirs[0]) or theirs[0].startswith(ours[0])
    return starts_agree and (ours[-1].endswith(theirs[-1]) or theirs[-1].endswith(ours[-1]))

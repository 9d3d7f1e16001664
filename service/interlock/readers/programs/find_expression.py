"""Whether a `find` would remove one particular file."""

import posixpath
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import takewhile

from interlock.model.paths import basename, is_within
from interlock.model.text import UNKNOWN

REMOVERS = frozenset({"rm", "unlink", "shred", "trash", "truncate", "mv"})
"""Programs after which a file that they are given is gone or empty."""
_ALWAYS_TRUE = ("-depth", "-xdev", "-mount", "-true")


class _CannotTellError(Exception):
    """The expression has a test that a path does not decide, such as `-mtime`."""


@dataclass(slots=True)
class _Visit:
    """A file or folder that `find` has come to, and what the expression has done with it."""

    path: str
    is_file: bool
    is_pruned: bool = False
    is_removed: bool = False


_Test = Callable[[_Visit], bool]


class Removal:
    """What a `find` removes below one root. `root` is as it was typed, and `folder` is its absolute path."""

    def __init__(self, expression: Sequence[str], root: str, folder: str, *, removes_printed: bool) -> None:
        """With `removes_printed`, what `find` prints is removed too, as by `xargs rm`."""
        self._root = root
        self._folder = folder
        self._parser = _Parser(expression, removes_printed)
        self._test: _Test | None = None
        with suppress(_CannotTellError, IndexError, ValueError):  # The last two mean that find refuses it.
            self._test = self._parser.whole()

    def takes(self, path: str) -> bool:
        """Whether the file at an absolute path is surely removed."""
        if self._test is None or not is_within(path, self._folder):
            return False
        names = posixpath.relpath(path, self._folder).split("/")
        if not self._parser.least_depth <= len(names) <= self._parser.most_depth:
            return False
        for depth in range(self._parser.least_depth, len(names)):
            folder = _Visit(posixpath.join(self._root, *names[:depth]), is_file=False)
            self._test(folder)
            if folder.is_pruned:
                return False
        file = _Visit(posixpath.join(self._root, *names), is_file=True)
        self._test(file)
        return file.is_removed


class _Parser:
    def __init__(self, expression: Sequence[str], removes_printed: bool) -> None:
        self.least_depth = 0
        self.most_depth = float("inf")
        self._has_action = False
        self._words = deque(expression)
        self._removes_printed = removes_printed

    def whole(self) -> _Test:
        if any(UNKNOWN in word for word in self._words):
            raise _CannotTellError
        test = self._alternatives()
        if self._has_action:
            return test
        default_action = self._action("-print")
        return lambda visit: test(visit) and default_action(visit)

    def _take(self, *words: str) -> bool:
        is_next = bool(self._words) and self._words[0] in words
        if is_next:
            self._words.popleft()
        return is_next

    def _alternatives(self) -> _Test:
        tests = [self._conjunction()]
        while self._take("-o", "-or"):
            tests.append(self._conjunction())
        return lambda visit: any(test(visit) for test in tests)

    def _conjunction(self) -> _Test:
        tests = []
        while self._words and self._words[0] not in ("-o", "-or", ")"):
            self._take("-a", "-and")
            tests.append(self._term())
        return lambda visit: all(test(visit) for test in tests)

    def _term(self) -> _Test:
        if self._take("!", "-not"):
            negated = self._term()
            return lambda visit: not negated(visit)
        if self._take("("):
            inner = self._alternatives()
            self._take(")")
            return inner
        word = self._words.popleft()
        if word in ("-name", "-iname", "-path", "-ipath", "-wholename", "-type"):
            return _path_test(word, self._words.popleft())
        if word == "-maxdepth":
            self.most_depth = int(self._words.popleft())
        elif word == "-mindepth":
            self.least_depth = int(self._words.popleft())
        elif word not in _ALWAYS_TRUE:
            return _prune if word == "-prune" else self._action(word)
        return _do_nothing

    def _action(self, word: str) -> _Test:
        self._has_action = True
        if word == "-delete":
            return _remove
        if word in ("-print", "-print0"):
            return _remove if self._removes_printed else _do_nothing
        if word in ("-exec", "-execdir"):
            command = list(takewhile(lambda each: each not in (";", "+"), iter(self._words.popleft, None)))
            if basename(command[0]) in REMOVERS:
                return _remove
        raise _CannotTellError


def _path_test(name: str, value: str) -> _Test:
    if name == "-type":
        return lambda visit: ("f" if visit.is_file else "d") in value
    if name == "-name":
        return lambda visit: fnmatchcase(basename(visit.path), value)
    if name == "-iname":
        return lambda visit: fnmatchcase(basename(visit.path).lower(), value.lower())
    if name == "-ipath":
        return lambda visit: fnmatchcase(visit.path.lower(), value.lower())
    return lambda visit: fnmatchcase(visit.path, value)


def _do_nothing(_: _Visit) -> bool:
    return True


def _prune(visit: _Visit) -> bool:
    visit.is_pruned = True
    return True


def _remove(visit: _Visit) -> bool:
    visit.is_removed = True
    return True

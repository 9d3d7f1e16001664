"""Variables, each with every value that it may hold at one point of a script."""

from __future__ import annotations

import builtins
from collections.abc import Iterable

Value = tuple[str, ...] | None
"""An array's elements; one for a scalar, none when unset. None is inherited, and so unknown."""
Choices = tuple[Value, ...]

_INHERITED: Choices = (None,)
_EXPORTED = "export "


class AmbiguousError(Exception):
    """A variable with several possible values was read. The interpreter retries the command with each."""

    def __init__(self, name: str, choices: Choices) -> None:
        self.name = name
        self.choices = choices


class _Watcher(dict[str, Choices]):
    def __init__(self) -> None:
        self.names: set[str] = set()

    def get(self, name: str, /) -> None:  # type: ignore[override]  # as `Scope.choices` calls it
        self.names.add(name)


class Scope:
    """A layer of assignments over another. A subshell drops its layer; a branch merges it."""

    __slots__ = ("_earlier", "_is_process", "_parent", "exported", "values")

    def __init__(self, parent: Scope | None = None, *, is_process: bool = False) -> None:
        self.values: dict[str, Choices] = {}
        self.exported: set[str] = parent.exported if parent else set()
        """The names that any scope of this reading has exported. It is nearly always empty."""
        self._parent = parent
        self._is_process = is_process
        """Whether it sees only what its parent exports."""
        self._earlier: list[tuple[str, Choices]] = []

    def choices(self, name: str) -> Choices:
        scope = self
        while (choices := scope.values.get(name)) is None:
            parent = scope._parent
            if parent is None or (scope._is_process and not parent.is_exported(name)):
                return _INHERITED
            scope = parent
        return choices

    def get(self, name: str) -> Value:
        choices = self.choices(name)
        if len(choices) > 1:
            raise AmbiguousError(name, choices)
        return choices[0]

    def scalar(self, name: str) -> str | None:
        """The text of `$name`, or None if it is inherited."""
        value = self.get(name)
        return None if value is None else "".join(value[:1])

    def set(self, name: str, *elements: str) -> None:
        self.choose(name, (elements,))

    def choose(self, name: str, choices: Choices) -> None:
        if name in self.values:
            self._earlier.append((name, self.values[name]))
        self.values[name] = choices

    def export(self, name: str) -> None:
        self.exported.add(name)
        self.set(_EXPORTED + name, "yes")

    def is_exported(self, name: str) -> bool:
        return name.startswith(_EXPORTED) or any(self.choices(_EXPORTED + name))

    def saved(self, name: str) -> dict[str, Choices]:
        """What `values` must be updated with to undo assigning and exporting `name`."""
        return {key: self.choices(key) for key in (name, _EXPORTED + name)}

    def watched(self) -> tuple[Scope, builtins.set[str]]:
        """A new layer, and the names that it comes to look up beneath itself."""
        between, watcher = Scope(self), _Watcher()
        between.values = watcher
        return Scope(between), watcher.names

    def merge(self, branches: list[Scope]) -> int:
        """Take on the state after exactly one of `branches` ran. Returns the count of values handled."""
        merged: dict[str, list[Choices]] = {}
        for branch in branches:
            for name, choices in branch.values.items():
                merged.setdefault(name, []).append(choices)
        for name, options in merged.items():
            if len(options) < len(branches):
                options.append(self.choices(name))
            self.choose(name, _union(options))
        return sum(len(choices) for options in merged.values() for choices in options)

    def merge_partial(self, branch: Scope) -> int:
        """Take on the state after `branch` ran up to any point, or not at all."""
        history: dict[str, list[Choices]] = {}
        for name, choices in branch._earlier:
            history.setdefault(name, []).append(choices)
        for name, options in history.items():
            branch.values[name] = _union([*options, branch.values[name]])
        return self.merge([branch, Scope()])


def _union(options: Iterable[Choices]) -> Choices:
    return tuple(dict.fromkeys(value for choices in options for value in choices))

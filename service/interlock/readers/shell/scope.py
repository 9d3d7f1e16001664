"""Variables, each with every value that it may hold at one point of a script."""

from __future__ import annotations

import builtins
from collections.abc import Callable
from enum import StrEnum, auto

from interlock.readers.limits import LimitError

Value = tuple[str, ...] | None
"""An array's elements; one for a scalar, none when unset. None is inherited, and so unknown."""
Choices = tuple[Value, ...]

MAX_EXPORTED = 512
"""Each run of a program is reported with its own copy of the environment."""

INHERITED: Choices = (None,)
_ON: Choices = (("on",),)
_OFF: Choices = ((),)


class Kind(StrEnum):
    """What a scope holds apart from variables."""

    ALIAS = auto()
    ASSOCIATIVE = auto()
    """A switch that `declare -A` turns on."""
    CHOICE = auto()
    """Which of several texts an expansion stands for, while a command is followed once for each."""
    DETOURS = auto()
    """Where the shell is if a `cd` has failed."""
    EXPORTED = auto()
    """A switch for a variable."""
    EXPORTED_FUNCTION = auto()
    FUNCTION = auto()
    """Its value is the function's number among those that the reading has met."""
    OPTION = auto()
    """A switch such as `errexit`."""
    PUSHED_FOLDER = auto()
    """A folder on the stack of `pushd`, by its place there."""
    REFERENCE = auto()
    """The variable that a `declare -n` stands for."""


Key = str | tuple[Kind, str]


class AmbiguousError(Exception):
    """A variable with several possible values was read. The command is then followed once with each."""

    def __init__(self, key: Key, choices: Choices) -> None:
        self.key = key
        self.choices = choices


class Scope:
    """A layer of assignments over another. A subshell drops its layer, and a branch merges it."""

    __slots__ = ("_passes", "exported", "looked_up", "parent", "values")

    def __init__(self, parent: Scope | None = None, *, passes: Callable[[Key], bool] | None = None) -> None:
        self.values: dict[Key, Choices] = {}
        self.parent = parent
        self.exported: builtins.set[str] = parent.exported if parent else builtins.set()
        """The names that any scope of this reading has exported. It is nearly always empty."""
        self.looked_up: builtins.set[Key] | None = None
        """If set, it gathers the keys that are looked up beneath this layer."""
        self._passes = passes
        """Which keys it sees beneath itself, as a new process sees those that are exported. If unset, all."""

    def choices(self, key: Key) -> Choices:
        scope = self
        while (choices := scope.values.get(key)) is None:
            if scope.looked_up is not None:
                scope.looked_up.add(key)
            parent = scope.parent
            if parent is None or (scope._passes and not scope._passes(key)):
                return INHERITED
            scope = parent
        return choices

    def get(self, key: Key) -> Value:
        choices = self.choices(key)
        if len(choices) > 1:
            raise AmbiguousError(key, choices)
        return choices[0]

    def scalar(self, key: Key) -> str | None:
        """The text of `$name`, or None if it is inherited."""
        value = self.get(key)
        if value is None:
            return None
        return value[0] if value else ""

    def set(self, key: Key, *elements: str) -> None:
        self.values[key] = (elements,)

    def switch(self, key: Key, is_on: bool) -> None:
        self.values[key] = _ON if is_on else _OFF

    def may_be_on(self, key: Key) -> bool:
        return any(self.choices(key))

    def has_option(self, name: str) -> bool:
        return bool(self.get((Kind.OPTION, name)))

    def export(self, name: str) -> None:
        self.exported.add(name)
        if len(self.exported) > MAX_EXPORTED:
            raise LimitError(f"it exports more than {MAX_EXPORTED} variables")
        self.switch((Kind.EXPORTED, name), True)

    def is_exported(self, key: Key) -> bool:
        if isinstance(key, str):
            return key in self.exported and self.may_be_on((Kind.EXPORTED, key))
        kind, name = key
        if kind is Kind.FUNCTION:
            return self.may_be_on((Kind.EXPORTED_FUNCTION, name))
        return kind in (Kind.EXPORTED, Kind.EXPORTED_FUNCTION)

    def flattened(self, base: Scope) -> Scope:
        """One layer over `base` that holds all that has been assigned since."""
        flat = Scope(base)
        scope: Scope | None = self
        while scope is not None and scope is not base:
            flat.values = scope.values | flat.values
            scope = scope.parent
        return flat

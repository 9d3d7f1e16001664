"""Keeping the work on scripts from the disk in step with their length.

Loops, functions and variables with several values make some lines of a long script be followed many thousand
times. To stop there would leave the rest unread. So once the repeats have used their allowance, a part that
keeps coming up is followed one last time with unknown variables, and that stands for all later times.
"""

from collections.abc import Hashable

from interlock.model.effects import ScriptLine
from interlock.model.text import UNKNOWN
from interlock.readers.shell.parse.syntax import Node
from interlock.readers.shell.scope import Choices, Key, Scope

MAX_EXACT_REPEATS = 5_000
"""How often parts of scripts may be followed again before any is summarized."""
MAX_LATE_VISITS = 2
"""After that, how often a part is still followed for the same caller and in the same folder."""

_UNKNOWN_VALUE: Choices = ((UNKNOWN,),)
_KEPT_VARIABLES = ("HOME", "IFS", "TMPDIR", "PWD")


class Repeats:
    """It counts how often each part of a script has been followed."""

    __slots__ = ("_count", "_late_visits", "_seen", "summaries")

    def __init__(self) -> None:
        self._count = 0
        self._seen: dict[int, Node] = {}
        """Each node by its id. Holding it keeps that id from being used again."""
        self._late_visits: dict[Hashable, int] = {}
        self.summaries: dict[int, dict[Key, Choices]] = {}
        """What each part that has been summarized assigns, by its id."""

    @property
    def is_late(self) -> bool:
        """Whether the repeats have used their allowance."""
        return self._count > MAX_EXACT_REPEATS

    def count(self) -> None:
        self._count += 1

    def allow(self, node: Node, scope: Scope, caller: ScriptLine | None) -> bool:
        """Count a visit. Returns whether it may be followed with the values in `scope`."""
        if id(node) not in self._seen:
            self._seen[id(node)] = node
            return True
        self.count()
        if not self.is_late:
            return True
        # A helper such as `run() { "$@"; }` does another thing for each line that calls it.
        visit = (id(node), caller, scope.choices("PWD"))
        self._late_visits[visit] = self._late_visits.get(visit, 0) + 1
        return self._late_visits[visit] <= MAX_LATE_VISITS


def without_values(scope: Scope) -> Scope:
    """A layer that has the functions and options of `scope`, and in which its variables are unknown."""
    layer = Scope(scope, passes=_is_no_variable)
    layer.values = {name: scope.choices(name) for name in _KEPT_VARIABLES}
    return layer


def _is_no_variable(key: Key) -> bool:
    return not isinstance(key, str)


def as_unknown(assigned: dict[Key, Choices]) -> dict[Key, Choices]:
    return {key: _UNKNOWN_VALUE if isinstance(key, str) else choices for key, choices in assigned.items()}

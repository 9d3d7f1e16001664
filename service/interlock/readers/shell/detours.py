"""The folders that the shell is in if a `cd` has failed. Only the disk can tell which of them is real.

`PWD` takes every `cd` to succeed. Beside it, a scope holds a `Place` for each other way that things may go.
"""

from collections.abc import Callable, Iterable

from msgspec import Struct
from msgspec.structs import replace

from interlock.model.detours import Detour
from interlock.model.paths import is_within, resolve
from interlock.model.text import UNKNOWN
from interlock.readers.shell.scope import INHERITED, Choices, Key, Kind, Scope, Value

KEY: Key = (Kind.DETOURS, "")
MAX_DETOURS = 64
"""Past this, it is no longer known where a failure leads."""
MAX_DETOURS_REPORTED = 5_000
"""The same, for all steps together. Each detour of a step that destroys is one more place to weigh."""
MAX_PATH_LENGTH = 4096
"""A longer folder becomes unknown."""
MAX_PUSHED = 8
"""The folders deeper in the stack of `pushd` are kept, but not their order."""

_NO_STEP = 0


class Place(Struct, frozen=True):
    """The folders that a shell remembers, on a way that starts with one failed `cd`."""

    failed_step: int
    missing: str
    """The folder that that step could not enter."""
    cwd: str
    previous: str
    """Where `cd -` leads. It is empty until the command has moved."""
    pushed: tuple[str, ...] = ()


Move = Callable[[Place], Iterable[Place]]
"""Where a builtin may lead from one place."""

_ANYWHERE = Place(_NO_STEP, "", UNKNOWN, UNKNOWN)


def detours_in(scope: Scope, after: frozenset[int]) -> tuple[Detour, ...]:
    """The detours that a step may be on, given the steps that have surely succeeded before it."""
    places = places_in(scope, after)
    if not places:
        return ()
    intended = intended_folder(scope)
    found = (Detour(place.missing, place.cwd, intended) for place in places if place.cwd != intended)
    return tuple(dict.fromkeys(found))


def intended_folder(scope: Scope) -> str:
    """Where there are several, a step is made again for each once its command asks for the folder."""
    value = scope.choices("PWD")[0]
    return value[0] if value else UNKNOWN


def places_in(scope: Scope, after: frozenset[int]) -> list[Place]:
    places = [_as_place(value) for value in scope.choices(KEY) if value]
    return [place for place in places if place.failed_step not in after]


def keep(places: list[Place], scope: Scope) -> None:
    scope.values[KEY] = _as_choices(places)


def thinned(choices: Choices) -> Choices:
    """The places of several branches together, within the limit."""
    return _as_choices([_as_place(value) for value in choices if value])


def _as_choices(places: list[Place]) -> Choices:
    distinct = _distinct(places)
    if len(distinct) > MAX_DETOURS:
        distinct = _distinct(_lost(place) for place in distinct)
    if len(distinct) > MAX_DETOURS:
        distinct = [_ANYWHERE]
    return tuple(map(_as_value, distinct)) or INHERITED


def may_be_missing(folder: str, cwd: str) -> bool:
    return not is_within(cwd, folder)


def entering(target: str, pushes: bool) -> Move:
    """`cd target` or `pushd target`, which may fail too."""

    def move(place: Place) -> Iterable[Place]:
        folder = resolve(place.cwd, target)
        if UNKNOWN in folder or len(folder) > MAX_PATH_LENGTH or len(place.pushed) > MAX_PUSHED:
            return [place, _lost(place)]
        pushed = (place.cwd, *place.pushed) if pushes else place.pushed
        moved = replace(place, cwd=folder, previous=place.cwd, pushed=pushed)
        return [moved, place] if may_be_missing(folder, place.cwd) else [moved]

    return move


def starting_in(target: str) -> Move:
    """A program that is started in another folder. If that is missing, the program does not run."""
    return lambda place: [replace(place, cwd=resolve(place.cwd, target))]


def going_back(place: Place) -> Iterable[Place]:
    """`cd -`. A new shell has nowhere to go back to, and one that outlives its commands may go anywhere."""
    if not place.previous:
        return [place, _lost(place)]
    return [replace(place, cwd=place.previous, previous=place.cwd)]


def popping(place: Place) -> Iterable[Place]:
    """`popd`. With an empty stack, it stays where it is."""
    if not place.pushed:
        return [place]
    return [replace(place, cwd=place.pushed[0], previous=place.cwd, pushed=place.pushed[1:])]


def going_anywhere(place: Place) -> Iterable[Place]:
    return [_lost(place)]


def _lost(place: Place) -> Place:
    return Place(place.failed_step, place.missing, UNKNOWN, UNKNOWN)


def _distinct(places: Iterable[Place]) -> list[Place]:
    """Of places that differ only in their step, the first is kept, so that a loop comes to an end."""
    first: dict[Place, Place] = {}
    for place in places:
        first.setdefault(replace(place, failed_step=_NO_STEP), place)
    return list(first.values())


def _as_value(place: Place) -> Value:
    return (str(place.failed_step), place.missing, place.cwd, place.previous, *place.pushed)


def _as_place(value: tuple[str, ...]) -> Place:
    if value == (UNKNOWN,):  # A loop has given up following the places.
        return _ANYWHERE
    step, missing, cwd, previous, *pushed = value
    return Place(int(step), missing, cwd, previous, tuple(pushed))

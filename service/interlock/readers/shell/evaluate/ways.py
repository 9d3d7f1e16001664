"""Following a command once for each combination of the values that its variables may hold."""

from collections.abc import Iterator
from itertools import islice, product
from math import prod

from msgspec.structs import replace

from interlock.model.text import UNKNOWN
from interlock.readers.limits import LimitError
from interlock.readers.shell.evaluate.context import Context
from interlock.readers.shell.evaluate.jumps import Action, goes_on
from interlock.readers.shell.evaluate.merging import MAX_VALUES, merge, size_of, thinned
from interlock.readers.shell.evaluate.outcome import Outcome, one_of
from interlock.readers.shell.evaluate.printed import any_of
from interlock.readers.shell.scope import AmbiguousError, Choices, Key, Scope, Value

MAX_COMBINATIONS = 128
"""Past this, each value is still followed, but not with every other."""
MAX_AMBIGUOUS = 64
"""Each variable with several values is found by expanding the command once more, so that is quadratic."""
_MAX_FOLLOWED_ALONE = 64

_Way = dict[Key, Value]
_Result = tuple[Scope, Outcome]


def each_way(action: Action, context: Context, first: AmbiguousError) -> Outcome:
    """Follow `action`, which has raised `first`, and merge what each way leaves."""
    budget = context.reading.budget
    ambiguous: dict[Key, Choices] = {}
    with budget:
        results = _explore(action, context, {}, first, ambiguous)
    layers = [layer for layer, outcome in results if goes_on(outcome, context)]
    if layers:
        _merge_changes(context, layers, ambiguous)
    outcomes = [outcome for _, outcome in results]
    return one_of(outcomes, any_of([outcome.printed for outcome in outcomes]))


def _explore(
    action: Action, context: Context, pinned: _Way, error: AmbiguousError, ambiguous: dict[Key, Choices]
) -> list[_Result]:
    """The first way finds which variables are read. A later one may read others, and is explored in turn."""
    found: dict[Key, Choices] = {}
    attempt: _Result | AmbiguousError = error
    way = dict(pinned)
    while isinstance(attempt, AmbiguousError):
        if len(way) >= MAX_AMBIGUOUS:
            raise LimitError(f"one command has more than {MAX_AMBIGUOUS} words with several possible values")
        found[attempt.key] = attempt.choices
        way[attempt.key] = attempt.choices[0]
        attempt = _attempt(action, context, way)
    ambiguous |= found

    results = [attempt]
    for combination in _combinations(found):
        if (other := pinned | combination) == way:
            continue
        attempt = _attempt(action, context, other)
        if isinstance(attempt, AmbiguousError):
            with context.reading.budget:
                results += _explore(action, context, other, attempt, ambiguous)
        else:
            results.append(attempt)
    return results


def _attempt(action: Action, context: Context, way: _Way) -> _Result | AmbiguousError:
    """The layer that is returned holds the assignments, and its parent holds `way`."""
    context.reading.budget.step()
    context.count_repeat()
    pins = Scope(context.scope)
    pins.values = {key: (value,) for key, value in way.items()}
    layer = Scope(pins)
    try:
        return layer, action(replace(context, scope=layer))
    except AmbiguousError as error:
        return error


def _combinations(ambiguous: dict[Key, Choices]) -> Iterator[_Way]:
    if len(ambiguous) == 1 or prod(map(len, ambiguous.values())) <= MAX_COMBINATIONS:
        yield from (dict(zip(ambiguous, values, strict=True)) for values in product(*ambiguous.values()))
        return
    by_size = {key: sorted(choices, key=size_of) for key, choices in ambiguous.items()}
    # The shortest values together, then the next shortest, and so on up to the longest.
    for rank in range(max(map(len, by_size.values()))):
        yield {key: values[min(rank, len(values) - 1)] for key, values in by_size.items()}
    shortest = {key: values[0] for key, values in by_size.items()}
    alone = (shortest | {key: value} for key, values in by_size.items() for value in values[1:])
    yield from islice(alone, _MAX_FOLLOWED_ALONE)
    # A variable that is more than one word or none may mean something new in a combination that is left out.
    varied = [key for key, values in by_size.items() if isinstance(key, str) and any(values[-2] or ())]
    if varied:
        yield shortest | dict.fromkeys(varied, (UNKNOWN,))


def _merge_changes(context: Context, layers: list[Scope], ambiguous: dict[Key, Choices]) -> None:
    """A variable that some ways assign keeps, on each other way, only the value that it had there."""
    scope = context.scope
    reassigned = {key for layer in layers for key in layer.values if key in ambiguous}
    for layer in layers:
        for key in reassigned:
            layer.values[key] = layer.choices(key)
    merge(scope, layers, context.reading.budget)
    most_read = max(map(len, ambiguous.values()))
    for key in {key for layer in layers for key in layer.values}:
        # One value for each that was read is no growth, unless the variable feeds on itself.
        most = MAX_VALUES if key in reassigned else max(MAX_VALUES, most_read)
        if len(scope.values[key]) > most:
            scope.values[key] = thinned(key, scope.values[key], context.reading.budget)

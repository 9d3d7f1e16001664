"""Following loops."""

from functools import partial

from msgspec.structs import replace

from interlock.model.text import UNKNOWN, Arg, has_glob
from interlock.readers.shell.evaluate.context import Context, Jump
from interlock.readers.shell.evaluate.jumps import arrive, catching, run_if_reached
from interlock.readers.shell.evaluate.merging import size_of, summary, words_of
from interlock.readers.shell.evaluate.outcome import NEVER, Outcome, Steps
from interlock.readers.shell.evaluate.substitutions import expand_fields
from interlock.readers.shell.parse import syntax
from interlock.readers.shell.scope import Choices, Key, Scope, Value

MAX_TURNS = 4
"""After this many turns that use nothing up, a variable that still changes also gets an unknown value."""


def run_while(loop: syntax.While, context: Context) -> Outcome:
    with context.reading.budget:
        return context.undecided(catching(Jump.BREAK, partial(_while_turns, loop), context).printed)


def run_for(loop: syntax.For, context: Context) -> Outcome:
    values = expand_fields(loop.words, context)
    with context.reading.budget:
        return context.undecided(catching(Jump.BREAK, partial(_for_turns, loop, values), context).printed)


class _Turns:
    """It tells when one more turn of a loop could show nothing new."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._states: set[frozenset[tuple[Key, frozenset[Value]]]] = set()
        self._values: dict[Key, dict[Value, None]] = {}
        """All that each variable has held."""
        self._least_sizes: dict[Key, tuple[int, int]] = {}
        self._widened: dict[Key, Choices] = {}
        self._idle_turns = 0

    def start(self) -> Scope:
        """The layer for one turn."""
        layer = Scope(self._scope)
        layer.looked_up = set()
        return layer

    def finish(self, layer: Scope) -> bool:
        """Take on a turn's assignments. Returns whether the next turn starts in a state that is new."""
        carried = [key for key in layer.values if key in (layer.looked_up or ()) and key not in self._widened]
        before = {key: self._scope.choices(key) for key in carried}
        after = {key: layer.values[key] for key in carried}
        self._scope.values.update(layer.values | self._widened)
        self._states.add(_state(before))
        changed = [key for key in carried if _has_changed(before[key], after[key])]
        if not changed or _state(after) in self._states:
            return False
        has_shrunk = [self._record(key, before[key], after[key]) for key in changed]
        self._idle_turns += 0 if any(has_shrunk) else 1
        if self._idle_turns >= MAX_TURNS:
            for key in changed:
                self._widened[key] = tuple(dict.fromkeys([*after[key], summary(key, self._values[key])]))
            self._scope.values.update(self._widened)
        return True

    def _record(self, key: Key, before: Choices, after: Choices) -> bool:
        """Returns whether the variable is smaller than ever, as the arguments are after a `shift`."""
        self._values.setdefault(key, {}).update(dict.fromkeys([*before, *after]))
        least = self._least_sizes.get(key) or _sizes(before)
        smallest, largest = _sizes(after)
        self._least_sizes[key] = min(smallest, least[0]), min(largest, least[1])
        return self._least_sizes[key] != least


def _has_changed(before: Choices, after: Choices) -> bool:
    """A list that has only grown by words that it had, as with `LIST="$LIST $file"`, shows nothing new."""
    new = set(after).difference(before)
    if not new:
        return len(set(after)) < len(set(before))
    longest = max(before, key=size_of)
    start, words = " ".join(longest or ()), words_of(longest)
    newest = max(new, key=size_of)
    has_grown = size_of(newest) > size_of(longest) and " ".join(newest or ()).startswith(start)
    return not has_grown or any(not words_of(value) <= words for value in new)


def _state(values: dict[Key, Choices]) -> frozenset[tuple[Key, frozenset[Value]]]:
    return frozenset((key, frozenset(choices)) for key, choices in values.items())


def _sizes(choices: Choices) -> tuple[int, int]:
    sizes = [size_of(value) for value in choices]
    return min(sizes), max(sizes)


def _while_turns(loop: syntax.While, context: Context) -> Outcome:
    """Each turn starts where the last one ended. The loop may be left wherever its condition may fail."""
    way_out = context.landings[-1]
    turns = _Turns(context.scope)
    printed: dict[str, None] = {}
    decides_tests = context.decides_tests
    while True:
        turn = replace(context, scope=turns.start())
        test = context.reading.run(loop.condition, replace(turn, is_tested=True, decides_tests=decides_tests))
        decides_tests = (
            True  # The body has been read once, so from now on a known condition may end the loop.
        )
        if test.on_failure is not None:
            arrive(way_out, turn, context.undecided())
        body = NEVER if test.on_success is None else _turn(loop.body, turn, test.on_success)
        printed[test.printed + body.printed] = None
        is_new = turns.finish(turn.scope)
        if body.afterwards is None:
            return Outcome("".join(printed), None, None)
        if not is_new:
            return context.undecided("".join(printed))


def _for_turns(loop: syntax.For, values: list[Arg], context: Context) -> Outcome:
    printed = []
    after: Steps | None = context.after
    for at in range(0, len(values), len(loop.names)):
        group = values[at : at + len(loop.names)]
        if any(UNKNOWN in value or has_glob(value) for value in group):
            printed += _repeated_turns(loop, group, context, after)
        else:
            outcome = _for_turn(loop, group, context, after)
            printed.append(outcome.printed)
            after = outcome.afterwards
    return Outcome("".join(printed), after, after)


def _repeated_turns(loop: syntax.For, group: list[Arg], context: Context, after: Steps | None) -> list[str]:
    """A glob or an unknown word stands for any number of turns, each of which sees what the last has left."""
    turns = _Turns(context.scope)
    printed: dict[str, None] = {}
    is_new = True
    while is_new:
        layer = turns.start()
        printed[_for_turn(loop, group, replace(context, scope=layer), after).printed] = None
        is_new = turns.finish(layer) and not _has_come_back(context.scope.choices("PWD"))
    return [*printed]


def _has_come_back(folders: Choices) -> bool:
    """After `cd "$name"` and `cd ..` the next turn starts where this one did, whatever the path says."""
    return any(folder and folder[0].endswith("/..") for folder in folders)


def _for_turn(loop: syntax.For, group: list[Arg], context: Context, after: Steps | None) -> Outcome:
    for place, name in enumerate(loop.names):
        context.scope.set(name, *group[place : place + 1])
    return _turn(loop.body, context, after)


def _turn(body: syntax.Node, context: Context, after: Steps | None) -> Outcome:
    context.count_repeat()
    return catching(Jump.CONTINUE, lambda inner: run_if_reached(body, inner, after), context)

"""Variables, each with every value that it may hold at one point of a script."""

import re
from collections.abc import Callable, Iterable
from functools import partial

from interlock.readers.limits import Budget
from interlock.readers.powershell.values import NOT_KNOWN, Item, Value, choices_of, either

_MOST_CHOICES = 16
"""A variable that may hold more values than this holds those, or one that is not known."""
_MOST_TURNS = 3
_SCOPE = re.compile(r"\A(?:script|global|local|private|using|variable):")
_COST_OF_ENTRY = 16

_Layer = dict[str, list[Value]]


class _AmbiguousError(Exception):
    """A variable with several possible values was read. Its statement is followed again with each."""

    def __init__(self, name: str) -> None:
        self.name = name


def plain_name(name: str) -> str:
    name = _SCOPE.sub("", name.lower())
    return "_" if name == "psitem" else name


class Variables:
    def __init__(self, budget: Budget, inherited: Callable[[str], Value]) -> None:
        self._budget = budget
        self._inherited = inherited
        self._layers: list[_Layer] = [{}]
        self.environment: set[str] = set()
        """The names, in upper case, of the environment variables that the script may have set."""

    def choices(self, name: str) -> list[Value]:
        for layer in reversed(self._layers):
            if name in layer:
                return layer[name]
        return [self._inherited(name)]

    def get(self, name: str) -> Value:
        name = plain_name(name)
        choices = self.choices(name)
        if len(choices) > 1:
            raise _AmbiguousError(name)
        return choices[0]

    def set(self, name: str, value: Value) -> None:
        name = plain_name(name)
        if name.startswith("env:"):
            self.environment.add(name.removeprefix("env:").upper())
        choices = choices_of(value)
        self._budget.produce(_COST_OF_ENTRY * len(value))
        self._layers[-1][name] = (
            choices if len(choices) <= _MOST_CHOICES else [*choices[:_MOST_CHOICES], NOT_KNOWN]
        )

    def each_way(self, action: Callable[[], Value]) -> Value:
        """Follow `action` once for each value of each ambiguous variable that it reads."""
        try:
            return action()
        except _AmbiguousError as ambiguity:
            name = ambiguity.name
        return self.one_of(partial(self._with_choice, name, value, action) for value in self.choices(name))

    def one_of(self, branches: Iterable[Callable[[], Value]]) -> Value:
        """Follow each branch from the present state, and take on the state after any one of them."""
        layers, outputs = [], []
        with self._budget:
            for branch in branches:
                self._budget.step()
                self._layers.append({})
                try:
                    outputs.append(branch())
                finally:
                    layers.append(self._layers.pop())
        self._merge(layers)
        return either(outputs)

    def maybe(self, action: Callable[[], Value]) -> Value:
        """Follow something that may not run at all."""
        return self.one_of([action, tuple])

    def up_to_any(self, steps: Iterable[Callable[[], Value]]) -> Value:
        """Follow steps in order, and take on the state before or after any one of them."""
        history: list[_Layer] = [{}]
        output: list[Item] = []
        self._layers.append({})
        try:
            for step in steps:
                output += self.each_way(step)
                history.append(dict(self._layers[-1]))
                self._budget.produce(_COST_OF_ENTRY * len(history[-1]))
        finally:
            self._layers.pop()
        self._merge(history)
        return tuple(output)

    def repeat(self, turn: Callable[[], Value]) -> Value:
        """Follow a loop. A variable that still changes after some turns may from then on hold anything."""
        output = self.maybe(turn)
        for number in range(_MOST_TURNS):
            before = dict(self._layers[-1])
            self.maybe(turn)
            changed = [name for name, choices in self._layers[-1].items() if choices != before.get(name)]
            if not changed:
                break
            for name in changed if number == _MOST_TURNS - 2 else ():
                self.set(name, either([*self.choices(name), NOT_KNOWN]))
        return output

    def with_locals(self, values: dict[str, Value], action: Callable[[], Value]) -> Value:
        hidden = {name: self.choices(name) for name in values}
        for name, value in values.items():
            self.set(name, value)
        try:
            return action()
        finally:
            self._layers[-1].update(hidden)

    def _merge(self, layers: list[_Layer]) -> None:
        for name in dict.fromkeys(name for layer in layers for name in layer):
            before = self.choices(name)
            self.set(name, either(value for layer in layers for value in layer.get(name, before)))

    def _with_choice(self, name: str, value: Value, action: Callable[[], Value]) -> Value:
        self._layers[-1][name] = [value]
        return self.each_way(action)

"""What the expansions in a command may stand for.

Most values only reach programs such as `echo`, which are harmless whatever they are given. So a value is
worked out only when it is asked for.
"""

import re
from collections.abc import Callable
from functools import partial
from itertools import product
from math import prod

from interlock.model.text import UNKNOWN
from interlock.policy.prefilter.doubt import DoubtError
from interlock.policy.prefilter.prefixes import steers_the_readers

Values = Callable[[], list[str]]
"""Gives each text that the reader may take something for, or raises `DoubtError`."""

_NEEDS_QUOTING = re.compile(r"""[\s'"\\$`~<>]""")
_MOST_USES = 48
"""With more, values that are made from one another might outgrow the reader's limits."""
_MOST_VARIANTS = 32
_MOST_CHARACTERS = 65_536
"""Of all the variants in one call."""
_CHARACTERS_PER_VARIANT = 256
"""What a variant counts towards that, apart from its length."""


def unbounded() -> list[str]:
    """The `Values` of something that only the reader can work out."""
    raise DoubtError


def only_unknown() -> list[str]:
    return [UNKNOWN]


def single_words(texts: list[str]) -> list[str]:
    """Texts that can be put in a command as they are, between quotes or not."""
    if _NEEDS_QUOTING.search("".join(texts)):
        raise DoubtError
    return list(dict.fromkeys(texts))


class Variables:
    """All that each variable has been given so far, in any branch."""

    __slots__ = ("_assigned", "_characters_left", "_is_in_loop", "_used_in_loop", "_uses")

    def __init__(self, home: str, is_in_loop: Callable[[], bool]) -> None:
        self._is_in_loop = is_in_loop
        self._uses = 0
        self._assigned: dict[str, Values] = {"HOME": partial(list, [home])}
        self._used_in_loop: set[str] = set()
        self._characters_left = _MOST_CHARACTERS

    def assign(self, name: str, values: Values) -> None:
        if steers_the_readers(name):
            raise DoubtError
        if name in self._used_in_loop and self._is_in_loop():  # The next turn would use this value.
            raise DoubtError
        earlier = self._assigned.get(name)
        self._assigned[name] = partial(_either, earlier, values) if earlier else values

    def use(self, name: str) -> Values:
        self._uses += 1
        if self._uses > _MOST_USES:
            raise DoubtError
        if self._is_in_loop():
            self._used_in_loop.add(name)
        return self._assigned.get(name) or (unbounded if steers_the_readers(name) else only_unknown)

    def variants(self, literals: list[str], expansions: list[Values]) -> list[str]:
        """Each text that can be made by putting a value of each expansion between two of `literals`.

        In the last one they are all unknown, as they are wherever an assignment has not been run.
        """
        self._spend(_CHARACTERS_PER_VARIANT)
        choices = {values: single_words(values()) for values in dict.fromkeys(expansions)}
        if prod(map(len, choices.values())) > _MOST_VARIANTS:
            raise DoubtError
        texts = []
        for chosen in product(*choices.values()):
            value_of = dict(zip(choices, chosen, strict=True))
            pieces = [literals[0]]
            for values, literal in zip(expansions, literals[1:], strict=True):
                pieces += (value_of[values], literal)
            self._spend(_CHARACTERS_PER_VARIANT + sum(map(len, pieces)))
            texts.append("".join(pieces))
        return list(dict.fromkeys([*texts, UNKNOWN.join(literals)]))

    def _spend(self, characters: int) -> None:
        self._characters_left -= characters
        if self._characters_left < 0:
            raise DoubtError


def _either(first: Values, second: Values) -> list[str]:
    return first() + second()

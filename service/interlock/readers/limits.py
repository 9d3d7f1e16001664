"""How much text Interlock reads. The limits count work, not time, so a verdict depends on the text alone."""

import sys

MAX_COMMAND_LENGTH = 1 << 20
MAX_NESTING = 64
MAX_STEPS = 250_000
"""Commands and operators read, plus commands followed, in the command and in its scripts on disk."""
MAX_REPEATS = 20_000
"""Turns of loops, calls of functions, and ways in which commands are followed for their variables' values."""
MAX_EXPANSION = 32 << 20
"""Characters that expansions and nested scripts produce."""

ITEM_SIZE = 16
"""What one word, value or element counts towards `MAX_EXPANSION`, apart from its characters."""

_FRAMES_PER_LEVEL = 32
_QUICK_STEPS = 400
_QUICK_EXPANSION = 64 << 10

sys.setrecursionlimit(max(sys.getrecursionlimit(), 1000 + _FRAMES_PER_LEVEL * MAX_NESTING))


class LimitError(Exception):
    """The text is past a limit. The message says which."""


class NotQuickError(Exception):
    """A quick reading gave up. The text may well be within the limits: read it where it can take its time."""


def _too_deep() -> LimitError:
    return LimitError(f"it nests more than {MAX_NESTING} levels deep")


class Budget:
    """What one reading has left. As a context manager, it counts one level of nesting."""

    __slots__ = ("_characters", "_depth", "_quick", "_repeats", "_steps")

    def __init__(self, quick: bool = False) -> None:
        self._quick = quick
        self._steps = _QUICK_STEPS if quick else MAX_STEPS
        self._characters = _QUICK_EXPANSION if quick else MAX_EXPANSION
        self._repeats = MAX_REPEATS
        self._depth = 0

    def step(self, count: int = 1) -> None:
        self._steps -= count
        if self._steps < 0:
            raise self._spent(f"it takes more than {MAX_STEPS:,} steps to follow")

    def repeat(self) -> None:
        self._repeats -= 1
        if self._repeats < 0:
            raise self._spent(f"it repeats its commands more than {MAX_REPEATS:,} times")

    def produce(self, characters: int) -> None:
        self._characters -= characters
        if self._characters < 0:
            raise self._spent(f"it expands to more than {MAX_EXPANSION >> 20} MiB")

    def _spent(self, message: str) -> Exception:
        return NotQuickError() if self._quick else LimitError(message)

    def check_depth(self, more: int) -> None:
        if self._depth + more > MAX_NESTING:
            raise _too_deep()

    def __enter__(self) -> None:
        if self._depth >= MAX_NESTING:
            raise _too_deep()
        self._depth += 1

    def __exit__(self, *_: object) -> None:
        self._depth -= 1

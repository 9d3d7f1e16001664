"""How much text Interlock reads. The limits count work, not time, so a verdict depends on the text alone."""

import sys

MAX_COMMAND_LENGTH = 1 << 20
MAX_NESTING = 64
MAX_STEPS = 250_000
"""Commands read plus commands followed, where each turn of a loop counts."""
MAX_EXPANSION = 32 << 20
"""Characters that expansions and nested scripts produce."""

# One level of shell nesting takes up to 20 Python frames.
sys.setrecursionlimit(max(sys.getrecursionlimit(), 1000 + 20 * MAX_NESTING))


class LimitError(Exception):
    """The text is past a limit. The message says which."""


class Budget:
    """What one reading has left. As a context manager, it counts one level of nesting."""

    __slots__ = ("_characters", "_depth", "_steps")

    def __init__(self) -> None:
        self._characters = self._depth = self._steps = 0

    def step(self) -> None:
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise LimitError(f"it takes more than {MAX_STEPS:,} steps to follow")

    def produce(self, characters: int) -> None:
        self._characters += characters
        if self._characters > MAX_EXPANSION:
            raise LimitError(f"it expands to more than {MAX_EXPANSION >> 20} MiB")

    def check_depth(self, more: int) -> None:
        if self._depth + more > MAX_NESTING:
            raise LimitError(f"it nests more than {MAX_NESTING} levels deep")

    def __enter__(self) -> None:
        self.check_depth(1)
        self._depth += 1

    def __exit__(self, *_: object) -> None:
        self._depth -= 1

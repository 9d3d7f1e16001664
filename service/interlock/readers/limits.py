"""How much text Interlock reads. The limits count work, not time, so a verdict depends on the text alone."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

MAX_COMMAND_LENGTH = 1 << 20
MAX_NESTING = 64
MAX_STEPS = 250_000
"""Commands and operators read, plus commands followed, where each turn of a loop counts."""
MAX_EXPANSION = 32 << 20
"""Characters that expansions and nested scripts produce."""
MAX_SCRIPT_STEPS = 50_000
"""The steps of one script on disk. They do not count against the command that runs it."""
MAX_STEPS_OF_ALL_SCRIPTS = 500_000

ITEM_SIZE = 16
"""What one word, value or element counts towards `MAX_EXPANSION`, apart from its characters."""

_CHARACTERS_PER_STEP = 256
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

    __slots__ = ("_characters", "_depth", "_quick", "_script_steps", "_steps")

    def __init__(self, quick: bool = False) -> None:
        self._quick = quick
        self._steps = _QUICK_STEPS if quick else MAX_STEPS
        self._characters = _QUICK_EXPANSION if quick else MAX_EXPANSION
        self._script_steps = MAX_STEPS_OF_ALL_SCRIPTS
        self._depth = 0

    def step(self, count: int = 1) -> None:
        self._steps -= count
        if self._steps < 0:
            raise self._spent(f"it takes more than {MAX_STEPS:,} steps to follow")

    def produce(self, characters: int) -> None:
        self._characters -= characters
        if self._characters < 0:
            raise self._spent(f"it expands to more than {MAX_EXPANSION >> 20} MiB")

    @contextmanager
    def script_on_disk(self) -> Iterator[None]:
        """Read one script on an allowance of its own. At a limit, the rest of that script is left unread."""
        if self._quick:
            with suppress(LimitError):
                yield
            return
        outer = self._steps, self._characters
        self._steps, self._characters = MAX_SCRIPT_STEPS, MAX_EXPANSION
        try:
            with suppress(LimitError):
                yield
        finally:
            produced = MAX_EXPANSION - self._characters
            self._script_steps -= MAX_SCRIPT_STEPS - self._steps + produced // _CHARACTERS_PER_STEP
            self._steps, self._characters = outer
        if self._script_steps < 0:
            raise LimitError(f"its scripts take more than {MAX_STEPS_OF_ALL_SCRIPTS:,} steps to follow")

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

"""The shells whose language is not bash or zsh. The shell reader hands each run of one to its own reader."""

from collections.abc import Callable

from interlock.readers.follower import Follower
from interlock.readers.invocation import Invocation

OTHER_SHELLS: dict[str, Callable[[Invocation, Follower], None]] = {}
"""By program."""

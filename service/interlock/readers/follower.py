"""How the readers of other languages, tools and programs hand what they find to the shell reader."""

from typing import Protocol

from interlock.model.effects import Step
from interlock.readers.inspector import Inspector
from interlock.readers.invocation import Launch
from interlock.readers.limits import Budget


class Follower(Protocol):
    @property
    def inspector(self) -> Inspector: ...

    @property
    def budget(self) -> Budget: ...

    def follow(self, launch: Launch) -> str:
        """Report a program and all that it starts, and return what it prints.

        A launch of `>`, `>>` or `<` with one argument is a redirect.
        """

    def next_step(self) -> Step:
        """The step for an effect that has no program."""

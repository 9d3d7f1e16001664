"""How a command ends, and which steps have then surely succeeded."""

from msgspec import Struct

Steps = frozenset[int]

MAX_STEPS_REMEMBERED = 64
"""An older step is no longer known to have succeeded. This keeps a long chain linear."""


class Outcome(Struct, frozen=True, gc=False):
    printed: str
    on_success: Steps | None
    """The steps that have surely succeeded if it succeeds. None if it cannot succeed."""
    on_failure: Steps | None

    @property
    def afterwards(self) -> Steps | None:
        """The steps that have surely succeeded however it ends. None if it never ends, as with `exit`."""
        return either(self.on_success, self.on_failure)


NEVER = Outcome("", None, None)


def either(one: Steps | None, other: Steps | None) -> Steps | None:
    """What is sure where two ways meet. None is a way that cannot be taken."""
    if one is None:
        return other
    if other is None or one is other:
        return one
    return one & other


def both(one: Steps, other: Steps) -> Steps:
    steps = one | other
    if len(steps) > MAX_STEPS_REMEMBERED:  # Half go at once, so that most steps need no sorting.
        return frozenset(sorted(steps)[-MAX_STEPS_REMEMBERED // 2 :])
    return steps


def one_of(outcomes: list[Outcome], printed: str) -> Outcome:
    """The outcome when exactly one of `outcomes` comes about."""
    on_success = on_failure = None
    for outcome in outcomes:
        on_success = either(on_success, outcome.on_success)
        on_failure = either(on_failure, outcome.on_failure)
    return Outcome(printed, on_success, on_failure)

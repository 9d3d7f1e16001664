"""The programs that a program starts."""

from collections.abc import Iterator

from interlock.readers.follower import Follower
from interlock.readers.invocation import Invocation, Launch
from interlock.readers.programs import inline, makefiles
from interlock.readers.programs.fanout import FANOUTS
from interlock.readers.programs.wrappers import WRAPPERS, unwrap

LAUNCHERS = frozenset({*WRAPPERS, *FANOUTS, *inline.LANGUAGES, *makefiles.MAKERS})


def is_launcher(program: str) -> bool:
    """Whether `launches` knows how `program` starts others."""
    return program in LAUNCHERS or (program[-1:].isdigit() and bool(inline.language_of(program)))


def launches(invocation: Invocation, follower: Follower) -> Iterator[Launch]:
    program = invocation.program
    if program in WRAPPERS:
        yield from unwrap(invocation)
    elif program in FANOUTS:
        yield from FANOUTS[program](invocation)
    elif program in makefiles.MAKERS:
        yield from makefiles.launches(invocation, follower.budget)
    if language := inline.language_of(program):
        yield from inline.launches(language, invocation, follower.budget, follower.inspector)

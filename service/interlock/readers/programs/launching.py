"""The programs that a program starts, whichever way it does so."""

import re
from collections.abc import Callable, Iterator

from interlock.readers.follower import Follower
from interlock.readers.invocation import Invocation, Launch
from interlock.readers.programs import inline
from interlock.readers.programs.fanout import FANOUTS, may_fan_out
from interlock.readers.programs.scripts import just, make, packages
from interlock.readers.programs.wrappers import PACKAGE_PROGRAMS, WRAPPERS, may_make_words, may_wrap, unwrap

_TASK_RUNNERS = {program: module.launches for module in (make, just, packages) for program in module.PROGRAMS}

TASK_RUNNERS = frozenset(_TASK_RUNNERS)
"""The programs that run commands which a file lists."""
LAUNCHERS = frozenset({*WRAPPERS, *FANOUTS, *inline.LANGUAGES, *TASK_RUNNERS})
_NAME = re.compile(r"[^\s/:@=#]+")
_OTHER_SPELLING = re.compile("|".join([r"[*?[~]", r"\.exe", "interlock", *map(re.escape, PACKAGE_PROGRAMS)]))
"""Text with which a program can be run under a name that is not among the words."""


def is_launcher(program: str) -> bool:
    """Whether `launches` knows how `program` starts others."""
    return program in LAUNCHERS or inline.language_of(program) is not None


def launches(invocation: Invocation, follower: Follower) -> Iterator[Launch]:
    """One program may start others in several ways: `bun x` runs a package, a script or a file."""
    program = invocation.program
    if program in WRAPPERS:
        yield from unwrap(invocation)
    if program in FANOUTS:
        yield from FANOUTS[program](invocation)
    if program in _TASK_RUNNERS:
        yield from _TASK_RUNNERS[program](invocation, follower)
    if language := inline.language_of(program):
        yield from inline.launches(language, invocation, follower)


def may_launch(program: str, flat: str, sees_disk: bool, matters: Callable[[str], object]) -> bool:
    """A quick test. False promises that a launcher asks nothing, and starts nothing but programs that it
    names and for which `matters` is false.

    `flat` is the arguments of one command with no expansions and no input, in lower case and unquoted.
    """
    if sees_disk and program in TASK_RUNNERS:
        return True
    if program in FANOUTS:
        return may_fan_out(program, flat)
    passes_words_on = False
    if language := inline.language_of(program):
        if language.may_act(flat, sees_disk):
            return True
        passes_words_on = True  # A script or a module is also a program, such as `manage.py`.
    if program in WRAPPERS:
        words = set(flat.split())
        if may_make_words(program, words):
            return True
        passes_words_on = passes_words_on or may_wrap(program, words)
    if not passes_words_on:
        return False
    if _OTHER_SPELLING.search(flat) or (sees_disk and "/" in flat):
        return True
    return any(map(matters, set(_NAME.findall(flat))))

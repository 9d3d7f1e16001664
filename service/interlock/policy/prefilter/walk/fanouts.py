"""The command that a plain `xargs` or `find -exec` runs for each item."""

import re
from typing import NamedTuple

from interlock.policy.needs import flattened
from interlock.policy.prefilter.doubt import DoubtError
from interlock.policy.prefilter.walk.values import single_words
from interlock.readers.programs.fanout import may_fan_out

_PROGRAM = r"(?P<program> \w[\w.-]*+ ) (?![^ ])"
_XARGS = re.compile(
    rf"""
    (?: [ ]-[0r]++ | [ ]-[nP][ ]?[0-9]++ )*+ (?: [ ]-I[ ]? (?P<placeholder> \{{\}} ) )?
    [ ] {_PROGRAM} (?P<arguments> .*+ )
    """,
    re.VERBOSE,
)
_FIND = re.compile(
    rf"""
    (?> (?P<search> .*? ) [ ]-exec[ ] ) {_PROGRAM} (?P<arguments> .* ) [ ] (?: \\; | \+ )
    (?: [ ]2>/dev/null | [ ]2>&1 )? [ ]*+
    """,
    re.VERBOSE,
)


class EachItem(NamedTuple):
    program: str
    arguments: str
    placeholder: str | None

    def variants(self, items: list[str]) -> list[str]:
        """Arguments that have between them all that the program may be given."""
        items = single_words(items)
        if self.placeholder is None:
            # Any item may come first, so an empty word keeps them all from being taken for a subcommand.
            return [f"{self.arguments} '' {' '.join(items)}"]
        if self.arguments.count(self.placeholder) != flattened(self.arguments).count(self.placeholder):
            raise DoubtError
        return [self.arguments.replace(self.placeholder, item) for item in items]


def run_by_xargs(arguments: str) -> EachItem:
    found = _XARGS.fullmatch(arguments)
    if not found:
        raise DoubtError
    return EachItem(found["program"], found["arguments"], found["placeholder"])


def run_by_find(arguments: str) -> tuple[str, EachItem]:
    """The arguments that say what to find, and the one command that is run."""
    found = _FIND.fullmatch(arguments)
    if not found or may_fan_out("find", flattened(found["search"] + found["arguments"])):
        raise DoubtError
    return found["search"], EachItem(found["program"], found["arguments"], "{}")

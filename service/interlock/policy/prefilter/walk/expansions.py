"""What a command's arguments may expand to, by the reader's own account of each operator."""

import re
from collections.abc import Callable
from functools import partial

from msgspec import Struct

from interlock.model.text import SOME_NUMBER, UNKNOWN
from interlock.policy.prefilter.doubt import DoubtError
from interlock.policy.prefilter.place import Place
from interlock.policy.prefilter.plain_text import NAME, PlainCommand, expansions_in, words_of
from interlock.policy.prefilter.walk.values import Values, Variables, unbounded
from interlock.readers.shell.expand.operators import rewrite

_NUMBER = re.compile(r"\$(?:[?!]|\(\(|\{#)")
_VARIABLE = re.compile(
    rf"""
    \$ (?P<bare> {NAME} ) (?! :[A-Za-z&] )  # To zsh, `$name:h` is only a part of the value.
    | \$\{{ (?P<braced> {NAME} )
      (?: (?P<operator> \#\#? | %%? | :- | :(?=[0-9]) ) (?P<operand> [^}}]*+ ) )? \}}
    """,
    re.VERBOSE,
)


class Arguments(Struct):
    """A command's arguments, cut at their expansions."""

    literals: list[str]
    expansions: list[Values]
    """One stands between each two of the literals."""
    variables: Variables
    place: Place

    @property
    def outline(self) -> str:
        """The text with every expansion unknown."""
        return UNKNOWN.join(self.literals)

    def variants(self) -> list[str]:
        """Each text that they may expand to."""
        return self.variables.variants(self.literals, self.expansions) if self.expansions else self.literals

    def variants_with_home(self) -> list[str]:
        return list(map(self.place.with_home, self.variants()))

    def loop_values(self) -> list[str]:
        """The words after `NAME in`, if they follow a `for`."""
        return [word for variant in self.variants_with_home() for word in words_of(variant)[2:]]

    def as_value(self) -> list[str]:
        """What they give a variable, if they follow its `NAME=`."""
        return ["".join(words_of(self.place.with_home(f" {variant}"))) for variant in self.variants()]


def arguments_of(
    command: PlainCommand, variables: Variables, place: Place, substitute: Callable[[str], Values]
) -> Arguments:
    """`substitute` tests the text inside a `$(...)`, and gives what that prints."""
    text = command.arguments
    found = expansions_in(text) if command.expands else []
    if command.expands and command.message_tag:
        raise DoubtError
    literals, expansions, start = [], [], 0
    for expansion in found:
        literals.append(text[start : expansion.start()])
        expansions.append(_values_of(expansion, variables, substitute))
        start = expansion.end()
    return Arguments([*literals, text[start:]], expansions, variables, place)


def _values_of(expansion: re.Match[str], variables: Variables, substitute: Callable[[str], Values]) -> Values:
    text = expansion[0]
    if _NUMBER.match(text):
        return partial(list, [SOME_NUMBER])
    if text.startswith("$("):
        return substitute(text.removeprefix("$(").removesuffix(")"))
    found = _VARIABLE.match(expansion.string, expansion.start())
    if not found:
        return unbounded
    values = variables.use(found["bare"] or found["braced"])
    return partial(_rewritten, values, found["operator"], found["operand"]) if found["operator"] else values


def _rewritten(values: Values, operator: str, operand: str) -> list[str]:
    if operator == ":-":
        return [*values(), operand]
    return [rewrite(value, operator, operand) for value in values()]

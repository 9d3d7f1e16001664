"""What a variable or a sum stands for, by the reader's own account of each operator."""

import re
from collections.abc import Callable
from functools import partial

from interlock.model.text import SOME_NUMBER
from interlock.policy.prefilter.plain_text import NAME
from interlock.policy.prefilter.values import Values, unbounded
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


def values_of_parameter(expansion: re.Match[str], values_of_variable: Callable[[str], Values]) -> Values:
    if _NUMBER.match(expansion[0]):
        return partial(list, [SOME_NUMBER])
    found = _VARIABLE.match(expansion.string, expansion.start())
    if not found:
        return unbounded
    values = values_of_variable(found["bare"] or found["braced"])
    return partial(_rewritten, values, found["operator"], found["operand"]) if found["operator"] else values


def _rewritten(values: Values, operator: str, operand: str) -> list[str]:
    if operator == ":-":
        return [*values(), operand]
    return [rewrite(value, operator, operand) for value in values()]

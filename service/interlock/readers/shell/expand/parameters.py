"""Expanding `$name` and `${name...}` as bash does. zsh shares the look-up and most operators."""

from __future__ import annotations

from typing import TYPE_CHECKING

from interlock.model.text import SOME_NUMBER, UNKNOWN, Arg, Quoted, has_glob, literal_arg
from interlock.readers.limits import ITEM_SIZE
from interlock.readers.shell.expand import arrays
from interlock.readers.shell.expand.operators import LONGEST_MATCHED, bounds, rewrite
from interlock.readers.shell.expand.pieces import Piece, join, separated, split_text, value_piece
from interlock.readers.shell.parse.syntax import Parameter
from interlock.readers.shell.scope import Value

if TYPE_CHECKING:
    from interlock.readers.shell.expand.expander import Expander

ALL_ELEMENTS = ("@", "*")
TESTS_IF_SET = frozenset({"-", ":-", "=", ":=", "+", ":+", "?", ":?"})

_NUMBERS = frozenset({"$", "?", "!", "RANDOM"})
_NOT_EMPTY = UNKNOWN * 2
"""Stands for an unknown value, on the way that takes it not to be empty."""
_ONLY_ARG = frozenset({Arg})
_MAX_DIGITS = 9


def expand(parameter: Parameter, expander: Expander, is_value: bool) -> list[Piece]:
    name = parameter.name
    if not (parameter.prefix or parameter.index or parameter.operator) and name not in ALL_ELEMENTS:
        return _pieces((_scalar(name, expander),), parameter.quoted or is_value, expander)
    index = expander.text(parameter.index) if parameter.index else None
    lists_keys = parameter.prefix == "!" and index in ALL_ELEMENTS
    if parameter.prefix == "!" and not lists_keys:
        name = expander.scope.scalar(name) or UNKNOWN
    selector = name if name in ALL_ELEMENTS else index
    elements = look_up(name, expander)
    if elements and selector not in ALL_ELEMENTS and (index is not None or len(elements) > 1):
        expander.note_zsh_may_differ()
        elements = elements[:1] if index is None else element_at(elements, name, index, expander)
    if lists_keys and elements:
        elements = tuple(arrays.entries(elements))

    if parameter.operator in TESTS_IF_SET:
        elements = empty_or_not(parameter, elements, expander)
        if (substitute := default(parameter, name, elements, expander, not is_value)) is not None:
            if any(piece.splits and " " in piece.text for piece in substitute):
                expander.note_zsh_may_differ()
            return substitute or _pieces(("",), parameter.quoted or is_value, expander)
    elif parameter.operator:
        operand = expander.text(parameter.operand or [])
        elements = rewritten(elements, parameter.operator, operand, name, selector in ALL_ELEMENTS, expander)

    return _pieces(_result(parameter, elements, selector), parameter.quoted or is_value, expander)


def _scalar(name: str, expander: Expander) -> str:
    """The text of a plain `$name`."""
    elements = look_up(name, expander)
    if not elements:
        return UNKNOWN if elements is None else ""
    if len(elements) > 1:
        expander.note_zsh_may_differ()
    return elements[0]


def look_up(name: str, expander: Expander) -> Value:
    """All the elements of a variable or a special parameter."""
    if name == "argv":  # To zsh, it is the arguments.
        expander.note_zsh_may_differ()
    if name in _NUMBERS:
        return (SOME_NUMBER,)
    if name == "#":
        return (_count(expander.scope.get("@")),)
    if name.isdecimal() and name != "0":
        arguments, at = expander.scope.get("@"), int(name[:_MAX_DIGITS])
        value = None if arguments is None else arguments[at - 1 : at]
    else:
        value = expander.scope.get("@" if name == "*" else name)
    # Only what the text itself spells out is a plain `Arg`.
    if value is None or not _ONLY_ARG.issuperset(map(type, value)):
        expander.is_guessing = True
    return value


def element_at(elements: tuple[str, ...], name: str, index: str, expander: Expander) -> tuple[str, ...]:
    """The element at an index that counts from 0, if there is one. An unknown index may pick any."""
    expander.budget.produce(ITEM_SIZE * len(elements))
    candidates = arrays.candidates(elements, index)
    return (expander.one_of(f"{name}[{index}]", candidates),) if len(candidates) > 1 else candidates


def empty_or_not(parameter: Parameter, elements: Value, expander: Expander) -> Value:
    """An unknown value that is tested, as by `${name:-default}`, is followed both as empty and as not."""
    if elements == (UNKNOWN,) and not parameter.operator.endswith("?"):
        return (expander.one_of(f"{parameter.name} if empty", (_NOT_EMPTY, "")),)
    return elements


def default(
    parameter: Parameter, name: str, elements: Value, expander: Expander, splits: bool
) -> list[Piece] | None:
    """What `${name:-operand}` or its like gives in place of the value, or None if it gives the value."""
    action = parameter.operator[-1]
    if elements is None:  # An inherited variable takes whichever side the text spells out.
        is_set = action in "+?"
    else:
        is_set = any(elements) if parameter.operator.startswith(":") else bool(elements)
    operand = expander.pieces(parameter.operand or [], splits_text=splits)  # It is followed even if unused.
    if action == "+":
        return operand if is_set else []
    if is_set or action == "?":
        return None
    if action == "=":
        expander.scope.set(name, join(operand).text)
    return operand


def rewritten(
    elements: Value, operator: str, operand: str, name: str, is_list: bool, expander: Expander
) -> Value:
    if not elements:
        return elements
    if is_list and operator == ":":
        taken = bounds(operand)
        numbered = (expander.scope.scalar("0") or UNKNOWN, *elements) if name in ALL_ELEMENTS else elements
        return arrays.Array(numbered[taken]) if taken else None
    expander.budget.produce((LONGEST_MATCHED + len(operand)) * len(elements))
    expander.is_guessing |= has_glob(operand)  # The quoting of a pattern is not kept.
    return tuple(as_literal_as(element, rewrite(element, operator, operand)) for element in elements)


def as_literal_as(source: str, text: str) -> str:
    """Text that is made from a value with quoted glob characters is no glob either."""
    return literal_arg(text, source.span) if isinstance(source, Quoted) else text


def _result(parameter: Parameter, elements: Value, selector: str | None) -> tuple[str, ...]:
    """One text, unless `@` or an unquoted `*` keeps the elements apart."""
    if parameter.prefix == "#":
        return (SOME_NUMBER,)
    if elements is None:
        return (UNKNOWN,)
    stay_apart = selector == "@" or (selector == "*" and not parameter.quoted)
    return elements if stay_apart or len(elements) == 1 else (" ".join(elements),)


def _count(arguments: Value) -> str:
    if arguments is None or any(UNKNOWN in word or has_glob(word) for word in arguments):
        return SOME_NUMBER
    return str(len(arguments))


def _pieces(elements: tuple[str, ...], stays_whole: bool, expander: Expander) -> list[Piece]:
    if stays_whole:
        return separated([value_piece(element) for element in elements])
    if expander.dialect is None and _changes_unquoted(elements, expander.separators()):
        expander.note_zsh_may_differ()
    return separated([Piece(element, element, splits=True) for element in elements])


def _changes_unquoted(elements: tuple[str, ...], separators: str) -> bool:
    """Whether bash would split a value, or take for a glob what was none. zsh does neither."""
    for element in elements:
        if isinstance(element, Quoted) or len(split_text(element, separators)) > 1:
            return True
    return False

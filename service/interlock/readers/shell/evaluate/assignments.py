"""Following assignments."""

import re
from collections.abc import Sequence

from interlock.model.text import UNKNOWN, Arg, arg, pattern_of, with_pattern
from interlock.readers.invocation import ASSIGNMENT
from interlock.readers.limits import ITEM_SIZE
from interlock.readers.shell.evaluate.context import Context
from interlock.readers.shell.expand import arrays
from interlock.readers.shell.expand.arrays import Array
from interlock.readers.shell.expand.expander import Expander
from interlock.readers.shell.parse.syntax import Assignment, Word, literal
from interlock.readers.shell.scope import Kind

_KEYED_ELEMENT = re.compile(r"\[.*\]=")
_POSITION = re.compile(r"-?[1-9][0-9]{0,3}")


def assign(assignment: Assignment, expander: Expander, context: Context) -> None:
    name = assignment.name
    if isinstance(assignment.value, list):
        _store(name, _array(assignment, assignment.value, expander, context), context)
        return
    value = expander.value(assignment.value)
    if assignment.index is None:
        assign_text(name, value, assignment.appends, context)
        return
    context.note_zsh_may_differ()
    report_assignment(name, value, context)
    elements = _with_element(name, expander.text(assignment.index), value, context)
    context.reading.budget.produce(ITEM_SIZE * len(elements))
    _store(name, elements, context)


def assign_text(name: str, value: Arg, appends: bool, context: Context) -> None:
    report_assignment(name, value, context)
    before = context.scope.get(name) if appends else ()
    if isinstance(before, Array):
        context.note_zsh_may_differ()
    if not before:
        _store(name, (value,) if before is not None else (UNKNOWN + value,), context)
    elif context.is_zsh and isinstance(before, Array):
        _store(name, Array([*before, value]), context)
    else:
        _store(name, (_appended(before[0], value), *before[1:]), context)


def _appended(start: str, value: Arg) -> str:
    """The result is a plain `Arg`, and so counts as exact, only if both its parts are."""
    text, pattern = start + value, pattern_of(start) + pattern_of(value)
    is_exact = type(start) is Arg and type(value) is Arg
    return with_pattern(text, pattern, value.span) if is_exact or pattern != text else text


def report_assignment(name: str, value: Arg, context: Context) -> None:
    context.note(ASSIGNMENT, [arg(name, value.span), value])


def _store(name: str, elements: tuple[str, ...], context: Context) -> None:
    scope = context.scope
    context.reading.budget.produce(len(elements) + (len(elements[0]) if elements else 0))
    referent = scope.scalar((Kind.REFERENCE, name))
    scope.values[name] = (elements,)
    if referent:
        scope.values[referent] = (elements,)
    if context.reading.has_set_options and scope.may_be_on((Kind.OPTION, "allexport")):
        scope.export(name)


def _array(assignment: Assignment, words: list[Word], expander: Expander, context: Context) -> Array:
    before = (context.scope.get(assignment.name) or ()) if assignment.appends else ()
    elements = [element for word in words for element in _listed(word, assignment.name, expander, context)]
    is_associative = context.scope.may_be_on((Kind.ASSOCIATIVE, assignment.name))
    if is_associative and not arrays.has_keys((*elements,)):  # Keys and values take turns.
        elements = [
            arrays.keyed(key, value) for key, value in zip(elements[::2], elements[1::2], strict=False)
        ]
    return Array([*before, *elements])


def _listed(word: Word, name: str, expander: Expander, context: Context) -> Sequence[str]:
    """The elements that one word adds to an array."""
    if not _KEYED_ELEMENT.match(literal(word)):
        fields = expander.fields([word])
        for field in fields:
            report_assignment(name, field, context)
        return fields
    key, _, value = expander.string(word)[1:].partition("]=")
    report_assignment(key, arg(value, word.span), context)
    return [arrays.keyed(key, value)]


def _with_element(name: str, index: str, value: str, context: Context) -> tuple[str, ...]:
    before = context.scope.get(name) or ()
    is_associative = context.scope.may_be_on((Kind.ASSOCIATIVE, name))
    if context.is_zsh and not is_associative and not context.scope.has_option("ksharrays"):
        return with_zsh_element(before, index, value)
    return arrays.assigned(before, index, value, is_associative)


def with_zsh_element(before: tuple[str, ...], index: str, value: str) -> Array:
    """An array of zsh counts from 1 and has no gaps. A value at an unknown place is added at its end."""
    if not _POSITION.fullmatch(index) or int(index) < -len(before):
        return Array([*before, value])
    place = int(index)
    elements = [*before, *[""] * (place - len(before))]
    elements[place - 1 if place > 0 else place] = value
    return Array(elements)

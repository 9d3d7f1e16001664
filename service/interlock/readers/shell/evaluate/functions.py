"""Defining and calling functions."""

from functools import partial
from itertools import zip_longest

from msgspec.structs import replace

from interlock.model.text import UNKNOWN, Arg
from interlock.readers.shell.evaluate.context import Call, Context, Definition, Jump
from interlock.readers.shell.evaluate.jumps import catching
from interlock.readers.shell.evaluate.merging import size_of, summary
from interlock.readers.shell.evaluate.outcome import Outcome
from interlock.readers.shell.evaluate.scripts import from_disk
from interlock.readers.shell.parse.syntax import Function
from interlock.readers.shell.scope import Kind

_EXACT_CALLS = 2
"""How deep a recursion is followed with its own arguments, unless it is using them up."""


def define(node: Function, context: Context) -> Outcome:
    reading, number = context.reading, str(id(node))
    reading.definitions.setdefault(number, Definition(node, context.script, context.dialect))
    reading.defined_names.add(str(node.name))
    context.scope.set((Kind.FUNCTION, str(node.name)), number)
    return context.undecided()


def call(definition: Definition, args: list[Arg], context: Context) -> Outcome:
    running = [each for each in context.calls if each.definition is definition]
    arguments: tuple[str, ...] = (*args,)
    is_last = len(running) >= _EXACT_CALLS and not _uses_up(running, arguments)
    if is_last:
        if running[-1].is_last or running[-1].arguments == arguments:
            return context.undecided(UNKNOWN)
        arguments = _widened(running[-1].arguments, arguments)

    context.count_repeat()
    definition.is_called |= not context.script  # In a script on disk, only a definite finding counts.
    this = Call(definition, arguments, {"@": context.scope.choices("@")}, is_last)
    is_passed_on = bool(arguments) and context.scope.choices("@") == (arguments,)
    caller = context.caller if is_passed_on else context.script
    inner = replace(context, calls=(*context.calls, this), caller=caller, dialect=definition.dialect)
    run_body = partial(_run_body, definition)
    context.scope.values["@"] = (arguments,)
    try:
        if definition.script and not context.script:
            return from_disk(definition.script, run_body, inner)
        return run_body(replace(inner, script=definition.script, decides_tests=bool(definition.script)))
    finally:
        context.scope.values.update(this.hidden)


def call_uncalled(context: Context) -> None:
    """An agent's shell may outlive the command, so a function that the command only defines counts too."""
    definitions = context.reading.definitions
    while waiting := [each for each in definitions.values() if not each.is_called and not each.script]:
        for definition in waiting:
            if not definition.is_called:
                call(definition, [], context)


def _run_body(definition: Definition, context: Context) -> Outcome:
    with context.reading.budget:
        return catching(Jump.RETURN, partial(context.reading.run, definition.node.body), context)


def _uses_up(running: list[Call], arguments: tuple[str, ...]) -> bool:
    return size_of(arguments) < min(size_of(each.arguments) for each in running)


def _widened(before: tuple[str, ...], arguments: tuple[str, ...]) -> tuple[str, ...]:
    """Arguments that stand for those of every deeper call: each that changes becomes partly unknown."""
    widened: list[str] = []
    for old, new in zip_longest(before, arguments, fillvalue=""):
        widened += [new] if old == new else summary("@", [(old,), (new,)]) or ()
    return (*widened,)

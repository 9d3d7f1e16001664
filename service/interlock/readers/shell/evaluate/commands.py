"""Following one simple command into whatever it names: an alias, a function, a builtin or a program."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from interlock.model.text import Arg, arg, cover, is_unknown, literal_arg
from interlock.readers.shell.evaluate import builtins, conditions, folders, functions, scripts, zsh_builtins
from interlock.readers.shell.evaluate.assignments import assign
from interlock.readers.shell.evaluate.builtins import DECLARATIONS
from interlock.readers.shell.evaluate.context import Context
from interlock.readers.shell.evaluate.jumps import JUMPS, run_jump
from interlock.readers.shell.evaluate.outcome import Outcome
from interlock.readers.shell.evaluate.programs import run_program
from interlock.readers.shell.evaluate.redirects import redirected
from interlock.readers.shell.evaluate.substitutions import expand_fields, expander_in
from interlock.readers.shell.parse import syntax
from interlock.readers.shell.parse.scanner import ZSH_KEYWORDS
from interlock.readers.shell.scope import Choices, Key, Kind

Builtin = Callable[[list[Arg], Context], Outcome]


def run_command(command: syntax.Command, context: Context) -> Outcome:
    if command.line:
        context = replace(context, script=command.line)
    words = command.words
    if words and isinstance(words[0], Arg) and words[0] in DECLARATIONS:
        return _declare(command, context)
    argv = expand_fields(words, context)
    if not command.assignments:
        return _run_redirected(command, argv, context) if command.redirects else execute(argv, context)
    if argv:
        return _run_with_variables(command, argv, context)
    _assign_all(command, context)
    return _run_redirected(command, argv, context)


def run_condition(condition: syntax.Condition, context: Context) -> Outcome:
    is_decided = condition.is_test and context.decides_tests
    if plain := [word for word in condition.words if isinstance(word, Arg)]:
        context.note("[[", [arg("[[", plain[0].span), *plain])
    if not is_decided and syntax.are_inert(condition.words):
        return context.undecided()
    expander = expander_in(context)
    words = [expander.string(word) for word in condition.words]
    return context.decided(conditions.double_brackets(words) if is_decided else None)


def execute(argv: list[Arg], context: Context) -> Outcome:
    if not argv:
        return context.undecided()
    name = argv[0]
    if name in context.reading.defined_names:
        if alias := context.scope.scalar((Kind.ALIAS, name)):
            return _run_alias(alias, argv, context)
        if number := context.scope.scalar((Kind.FUNCTION, name)):
            return functions.call(context.reading.definitions[number], argv[1:], context)
    return _run_builtin_or_program(argv, context)


def _run_builtin_or_program(argv: list[Arg], context: Context) -> Outcome:
    name = argv[0]
    if name not in _NAMES_OF_THE_SHELL:
        return run_program(argv, context)
    builtin = _BUILTINS.get(name)
    if name in _ZSH_BUILTINS or name in ZSH_KEYWORDS:
        context.note_zsh_may_differ()
        builtin = _ZSH_BUILTINS.get(name) if context.is_zsh else None
    elif context.decides_tests and name in conditions.TESTS:
        return context.decided(conditions.run_test(argv))
    if builtin is None:
        return run_program(argv, context)
    context.note(name, argv)
    return builtin(argv, context)


def _run_redirected(command: syntax.Command, argv: list[Arg], context: Context) -> Outcome:
    if not command.redirects:
        return execute(argv, context)
    first = command.redirects[0]
    if not command.words and first.operator == "<":  # `$(<file)` is `$(cat <file)`.
        argv = [arg("cat", first.target.span)]
    return redirected(command.redirects, argv, partial(execute, argv), context)


def _assign_all(command: syntax.Command, context: Context) -> None:
    expander = expander_in(context)
    for assignment in command.assignments:
        assign(assignment, expander, context)


def _run_with_variables(command: syntax.Command, argv: list[Arg], context: Context) -> Outcome:
    """The assignments before a command hold for that command alone."""
    scope = context.scope
    hidden: dict[Key, Choices] = {}
    for assignment in command.assignments:
        for key in (assignment.name, (Kind.EXPORTED, assignment.name)):
            hidden.setdefault(key, scope.choices(key))
        scope.export(assignment.name)
    try:
        _assign_all(command, context)
        return _run_redirected(command, argv, context)
    finally:
        scope.values.update(hidden)


def _declare(command: syntax.Command, context: Context) -> Outcome:
    """The `NAME=value` words of `export` and its like are not split, and its arrays are assigned last."""
    expander = expander_in(context)
    argv = [expander.value(word) for word in command.words]
    outcome = _run_redirected(command, argv, context)
    _assign_all(command, context)
    return outcome


def _run_alias(text: str, argv: list[Arg], context: Context) -> Outcome:
    """Whether aliases apply depends on the shell's options, so the command is followed both ways."""
    key = (Kind.ALIAS, str(argv[0]))
    context.scope.set(key)
    try:
        quoted = ("'" + word.replace("'", "'\\''") + "'" for word in argv[1:])
        expanded = scripts.run_text(arg(" ".join([text, *quoted]), cover(*argv)), context)
        return context.undecided(expanded.printed + execute(argv, context).printed)
    finally:
        context.scope.set(key, text)


def _skip_functions(argv: list[Arg], context: Context) -> Outcome:
    """`builtin` and `command`."""
    if len(argv) < 2 or argv[1].startswith("-"):
        return run_program(argv, context)
    with context.reading.budget:
        return _run_builtin_or_program(argv[1:], context)


def _exec(argv: list[Arg], context: Context) -> Outcome:
    outcome = run_program(argv, context)
    if len(argv) < 2 or argv[1].startswith("-") or is_unknown(argv[1]):
        return outcome
    run_jump([arg("exit", argv[0].span)], context)
    return Outcome(outcome.printed, None, None)


def _precommand(argv: list[Arg], context: Context) -> Outcome:
    """zsh's `noglob`, `nocorrect` and `-`."""
    words = [literal_arg(word, word.span) for word in argv[1:]] if argv[0] == "noglob" else argv[1:]
    with context.reading.budget:
        return execute(words, context)


_BUILTINS: dict[str, Builtin] = {
    **builtins.BUILTINS,
    **folders.BUILTINS,
    **scripts.BUILTINS,
    **dict.fromkeys(JUMPS, run_jump),
    **dict.fromkeys(("builtin", "command"), _skip_functions),
    "exec": _exec,
}
_ZSH_BUILTINS: dict[str, Builtin] = {
    **zsh_builtins.BUILTINS,
    **dict.fromkeys(("noglob", "nocorrect", "-"), _precommand),
    "chdir": folders.BUILTINS["cd"],
}

BUILTIN_NAMES = frozenset({*_BUILTINS, *_ZSH_BUILTINS})
_NAMES_OF_THE_SHELL = BUILTIN_NAMES | ZSH_KEYWORDS | conditions.TESTS

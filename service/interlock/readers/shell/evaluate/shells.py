"""Following a new shell: `sh -c TEXT`, `bash FILE`, or one that reads its input."""

from functools import partial

from msgspec.structs import replace

from interlock.model.requests import Dialect
from interlock.model.text import UNKNOWN, Arg, arg
from interlock.readers.invocation import Invocation
from interlock.readers.programs.options import Options, Parsed
from interlock.readers.shell import detours
from interlock.readers.shell.evaluate import scripts
from interlock.readers.shell.evaluate.builtins import set_option
from interlock.readers.shell.evaluate.context import Context
from interlock.readers.shell.evaluate.jumps import Action, in_subshell
from interlock.readers.shell.evaluate.outcome import Outcome
from interlock.readers.shell.scope import Choices, Key, Scope

SHELLS = frozenset({"sh", "bash", "rbash", "zsh", "dash", "ash", "ksh", "mksh", "fish", "csh", "tcsh"})

USUAL_VARIABLES: dict[Key, Choices] = {
    "@": ((),),
    "0": (("bash",),),
    "BASH": (("bash",),),
    "BASH_SOURCE": (("bash",),),
    "SHELL": (("bash",),),
    "IFS": ((" \t\n",),),
    "TMPDIR": (("/tmp",),),
    "EDITOR": (("vi",),),
    "PAGER": (("vi",),),
}
"""What a shell's variables are taken to hold at its start. Any other is unknown."""

_PASSED_ON = ("PWD", "HOME", "TMPDIR", "SHELL", detours.KEY)
_OPTIONS = Options("c|command s n e o= O= rcfile= init-file= help version")


def run_shell(invocation: Invocation, context: Context) -> Outcome:
    argv = invocation.argv
    turns_options_off = any(word.startswith("+") for word in argv[1:])
    parsed = _OPTIONS.parse([_with_dash(word) for word in argv[1:]], stops=True)
    if parsed.first("-n", "--help", "--version") and not turns_options_off:
        return context.undecided()
    operands = argv[len(argv) - len(parsed.operands) :]
    if operands[:1] == ["-"]:
        operands = operands[1:]

    action: Action
    if parsed.first("--command"):
        if not operands:
            return context.undecided(UNKNOWN)
        action, arguments = partial(scripts.run_text, operands[0]), operands[1:] or argv[:1]
    else:
        arguments = operands if operands and not parsed.first("-s") else [arg("-", argv[0].span), *operands]
        file = scripts.find_script(arguments[0], invocation, context)
        if file is None:
            return context.undecided(UNKNOWN)
        action = partial(scripts.run_file, file)

    process = _process(invocation.program, arguments, context)
    if not turns_options_off:
        _set_options(parsed, process)
    return in_subshell(partial(_run_to_end, action), process)


def _with_dash(word: Arg) -> Arg:
    """`+x` takes its value as `-x` does. `+n` is left out, since it does not stop the script from running."""
    return arg("-" + word[1:].replace("n", ""), word.span) if word.startswith("+") else word


def _process(shell: str, arguments: list[Arg], context: Context) -> Context:
    """The context of a new shell, whose `arguments` start with `$0`."""
    scope = Scope(context.scope, passes=context.scope.is_exported)
    scope.values = USUAL_VARIABLES | {name: context.scope.choices(name) for name in _PASSED_ON}
    scope.set("0", arguments[0])
    scope.set("BASH_SOURCE", arguments[0])
    scope.set("@", *arguments[1:])
    dialect = Dialect.ZSH if shell == "zsh" else Dialect.BASH
    process = replace(context, scope=scope, dialect=dialect, traps=[], calls=(), is_tested=False)
    return replace(process, stdin=None, stdin_file=None) if arguments[0] == "-" else process


def _set_options(parsed: Parsed, context: Context) -> None:
    for name in parsed.all("-o", "-O"):
        set_option(name, True, context)
    if parsed.first("-e"):
        set_option("errexit", True, context)


def _run_to_end(action: Action, context: Context) -> Outcome:
    outcome = action(context)
    scripts.run_traps(context)
    return outcome

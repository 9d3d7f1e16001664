"""The builtins that zsh has and bash has not."""

from collections.abc import Callable

from interlock.model.text import Arg, arg, unescape
from interlock.readers.programs.options import Options
from interlock.readers.shell.evaluate import builtins, scripts
from interlock.readers.shell.evaluate.context import Context
from interlock.readers.shell.evaluate.outcome import Outcome
from interlock.readers.shell.scope import Kind

_PRINT = Options("f= u= v= C= x= X=")
_OPTIONS_OF_SH = ("shwordsplit", "ksharrays")


def _print(argv: list[Arg], context: Context) -> Outcome:
    parsed = _PRINT.parse(argv[1:], stops=True)
    words = parsed.operands[1:] if parsed.operands[:1] == ["-"] else parsed.operands
    if (template := parsed.last("-f")) is not None:
        return builtins.run_printf([argv[0], template, *words], context)
    context.reading.last_argv = argv
    text = ("\n" if parsed.first("-l", "-N") else " ").join(words)
    if not parsed.first("-r", "-R"):
        text = unescape(text, nul="\n")
    context.reading.budget.produce(len(text))
    if variable := parsed.last("-v"):
        context.scope.set(str(variable), text)
        return context.undecided()
    return context.undecided(text if parsed.first("-n") else text + "\n")


def _setopt(argv: list[Arg], context: Context) -> Outcome:
    for name in argv[1:]:
        builtins.set_option(name, argv[0] == "setopt", context)
    return context.undecided()


def _emulate(argv: list[Arg], context: Context) -> Outcome:
    """`emulate sh` splits words and counts as sh does. With `-c`, that holds only for the text given."""
    shell = next((word for word in argv[1:] if not word.startswith("-")), None)
    if shell is None:
        return context.undecided()
    keys = [(Kind.OPTION, name) for name in _OPTIONS_OF_SH]
    before = {key: context.scope.choices(key) for key in keys}
    for name in _OPTIONS_OF_SH:
        builtins.set_option(name, shell != "zsh", context)
    if "-c" not in argv[:-1]:
        if "-L" in argv and context.calls:
            for key in keys:
                context.calls[-1].hidden.setdefault(key, before[key])
        return context.undecided()
    try:
        return scripts.run_text(argv[argv.index(arg("-c", (0, 0))) + 1], context)
    finally:
        for key in keys:
            context.scope.values[key] = before[key]


def _unfunction(argv: list[Arg], context: Context) -> Outcome:
    for name in argv[1:]:
        context.scope.set((Kind.FUNCTION, str(name)))
    return context.undecided()


BUILTINS: dict[str, Callable[[list[Arg], Context], Outcome]] = {
    "emulate": _emulate,
    "print": _print,
    "setopt": _setopt,
    "unsetopt": _setopt,
    "unfunction": _unfunction,
}

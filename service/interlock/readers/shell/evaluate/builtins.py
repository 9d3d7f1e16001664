"""The builtins that change variables and options."""

import re
from collections.abc import Callable

from interlock.model.text import UNKNOWN, Arg, arg, tail
from interlock.readers.limits import ITEM_SIZE
from interlock.readers.programs.options import Options
from interlock.readers.programs.outputs import formatted
from interlock.readers.shell.evaluate.assignments import assign_text, with_zsh_element
from interlock.readers.shell.evaluate.context import Context
from interlock.readers.shell.evaluate.outcome import Outcome
from interlock.readers.shell.expand import arrays
from interlock.readers.shell.expand.arrays import Array
from interlock.readers.shell.expand.expander import forget_assigned
from interlock.readers.shell.scope import INHERITED, Kind

DECLARATIONS = frozenset({"export", "declare", "typeset", "local", "readonly"})

_READ = Options("a= d= i= n= N= p= t= u=")
_ZSH_READ = Options("d= u=")
_MAPFILE = Options("d= n= O= s= u= C= c=")
_DECLARED = re.compile(r"(?P<name>\w+)(?:(?P<appends>\+?)=|\Z)")
_ELEMENT = re.compile(r"(\w+)\[(.+)\]")
_COUNT = re.compile(r"[0-9]{1,6}")
_OPTION_LETTERS = {"a": "allexport", "e": "errexit"}
_FOLLOWED_OPTIONS = frozenset("allexport errexit extendedglob globstar ksharrays shwordsplit".split())


def set_option(name: str, is_on: bool, context: Context) -> None:
    """zsh ignores the case and the underscores of a name, and `no` before it means the opposite."""
    name = name.lower().replace("_", "")
    if name.removeprefix("no") in _FOLLOWED_OPTIONS:
        context.reading.has_set_options = True
        context.scope.switch((Kind.OPTION, name.removeprefix("no")), is_on != name.startswith("no"))


def _flags(argv: list[Arg]) -> str:
    return "".join(word for word in argv[1:] if word.startswith("-"))


def _declare(argv: list[Arg], context: Context) -> Outcome:
    flags = _flags(argv)
    is_export = argv[0] == "export"
    exports = "x" in flags or (is_export and "n" not in flags)
    for word in argv[1:]:
        if not (found := _DECLARED.match(word)):
            continue
        name = found["name"]
        if "f" in flags:
            context.scope.switch((Kind.EXPORTED_FUNCTION, name), exports)
            continue
        if context.calls and argv[0] not in ("export", "readonly") and "g" not in flags:
            for key in (name, (Kind.REFERENCE, name)):
                context.calls[-1].hidden.setdefault(key, context.scope.choices(key))
        _declare_variable(found, tail(word, found.end()), "" if is_export else flags, context)
        if exports:
            context.scope.export(name)
    return context.undecided()


def _declare_variable(found: re.Match[str], value: Arg, flags: str, context: Context) -> None:
    scope, name = context.scope, found["name"]
    if "A" in flags:
        scope.switch((Kind.ASSOCIATIVE, name), True)
    if found["appends"] is None:
        return
    if "n" in flags:
        scope.values[name] = scope.choices(str(value))
        scope.set((Kind.REFERENCE, name), value)
    else:
        assign_text(name, value, bool(found["appends"]), context)


def _unset(argv: list[Arg], context: Context) -> Outcome:
    scope, flags = context.scope, _flags(argv)
    for word in argv[1:]:
        if element := _ELEMENT.fullmatch(word):
            _unset_element(element[1], element[2], context)
        elif not word.startswith("-"):
            if "f" not in flags:
                scope.set(str(word))
            if "v" not in flags:
                scope.set((Kind.FUNCTION, str(word)))
    return context.undecided()


def _unset_element(name: str, index: str, context: Context) -> None:
    array = context.scope.get(name)
    if not array:
        return
    context.reading.budget.produce(ITEM_SIZE * len(array))
    if index != "0":  # zsh has no such element, and stops with an error.
        context.note_zsh_may_differ()
    if context.is_zsh and index != "0" and not arrays.has_keys(array):
        context.scope.values[name] = (with_zsh_element(array, index, ""),)
    else:
        context.scope.values[name] = (arrays.without(array, index),)


def _set(argv: list[Arg], context: Context) -> Outcome:
    at = 1
    while at < len(argv) and argv[at][:1] in ("-", "+") and argv[at] != "--":
        word, is_on = argv[at], argv[at].startswith("-")
        at += 1
        if word[1:] == "A" and at < len(argv):  # zsh's way to assign an array.
            context.scope.values[str(argv[at])] = (Array(argv[at + 1 :]),)
            return context.undecided()
        for letter in word[1:]:
            set_option(_OPTION_LETTERS.get(letter, ""), is_on, context)
        if word.endswith("o") and at < len(argv):
            set_option(argv[at], is_on, context)
            at += 1
    if at < len(argv):
        context.scope.set("@", *(argv[at + 1 :] if argv[at] == "--" else argv[at:]))
    return context.undecided()


def _shopt(argv: list[Arg], context: Context) -> Outcome:
    flags = _flags(argv)
    for name in argv[1:] if "s" in flags or "u" in flags else ():
        set_option(name, "s" in flags, context)
    return context.undecided()


def _shift(argv: list[Arg], context: Context) -> Outcome:
    count = argv[1] if len(argv) > 1 else "1"
    arguments = context.scope.get("@")
    if arguments is None:
        return context.undecided()
    context.reading.budget.produce(ITEM_SIZE * len(arguments))
    if _COUNT.fullmatch(count):
        context.scope.set("@", *arguments[int(count) :])
    elif arguments and arguments[0].startswith("-"):  # Most likely it drops the options that `getopts` read.
        context.reading.budget.produce(len(arguments) ** 2)
        context.scope.values["@"] = tuple(arguments[at:] for at in range(1, len(arguments) + 1))
    elif not context.script:
        context.scope.values["@"] = (arguments, *INHERITED)
    return context.undecided()


def _getopts(argv: list[Arg], context: Context) -> Outcome:
    """Any letter among the options may be the one that is read."""
    arguments = argv[3:] or context.scope.get("@")
    if len(argv) < 3:
        return context.undecided()
    name = str(argv[2])
    context.scope.set("OPTARG", UNKNOWN)
    if arguments is None or any(UNKNOWN in word for word in arguments):
        context.scope.set(name, UNKNOWN)
        return context.undecided()
    letters = dict.fromkeys("".join(word[1:] for word in arguments if word.startswith("-")))
    if not letters:
        return context.decided(False)
    context.scope.values[name] = tuple((arg(letter, argv[2].span),) for letter in letters)
    return context.undecided()


def _let(argv: list[Arg], context: Context) -> Outcome:
    forget_assigned(" ".join(argv[1:]), context.scope)
    return context.undecided()


def _lines(context: Context) -> list[str]:
    text = context.stdin or UNKNOWN
    context.reading.budget.produce(len(text))
    return text.removesuffix("\n").split("\n")


def _read(argv: list[Arg], context: Context) -> Outcome:
    """Any line of the input may be the one that is read."""
    scope = context.scope
    parsed = (_ZSH_READ if context.is_zsh else _READ).parse(argv[1:])
    lines = list(dict.fromkeys(_lines(context)))
    separator = (scope.scalar("IFS") or "").strip()[:1] or None
    names = [str(word).partition("?")[0] for word in parsed.operands] or ["REPLY"]
    if parsed.first("-A"):
        context.note_zsh_may_differ()
    if array := names[0] if parsed.first("-A") else parsed.last("-a"):
        scope.values[str(array)] = tuple(Array(line.split(separator)) for line in lines)
        return context.undecided()
    context.reading.budget.produce(ITEM_SIZE * len(names) * len(lines))
    rows = [(line.strip().split(separator, len(names) - 1), UNKNOWN in line) for line in lines]
    for at, name in enumerate(names):
        values = (_field(row, at, has_unknown) for row, has_unknown in rows)
        scope.values[name] = tuple((value,) for value in dict.fromkeys(values))
    return context.undecided()


def _field(row: list[str], at: int, has_unknown: bool) -> str:
    if at < len(row):
        return row[at]
    return UNKNOWN if has_unknown else ""


def _mapfile(argv: list[Arg], context: Context) -> Outcome:
    operands = _MAPFILE.parse(argv[1:]).operands
    context.scope.values[str(operands[0]) if operands else "MAPFILE"] = (Array(_lines(context)),)
    return context.undecided()


def run_printf(argv: list[Arg], context: Context) -> Outcome:
    context.reading.last_argv = argv
    assigns = argv[1:2] == ["-v"] and len(argv) > 2
    pieces = []
    for piece in formatted([*argv[3 if assigns else 1 :]]):
        context.reading.budget.produce(len(piece) + ITEM_SIZE)
        pieces.append(piece)
    if assigns:
        context.scope.set(str(argv[2]), "".join(pieces))
    return context.undecided("" if assigns else "".join(pieces))


BUILTINS: dict[str, Callable[[list[Arg], Context], Outcome]] = {
    **dict.fromkeys(DECLARATIONS, _declare),
    **dict.fromkeys(("mapfile", "readarray"), _mapfile),
    "getopts": _getopts,
    "let": _let,
    "printf": run_printf,
    "read": _read,
    "set": _set,
    "shift": _shift,
    "shopt": _shopt,
    "unset": _unset,
}

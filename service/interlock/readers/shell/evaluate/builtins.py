"""Builtins that only change the shell's own state."""

import re
from collections.abc import Callable

from interlock.model.text import UNKNOWN, Arg
from interlock.readers.invocation import Invocation
from interlock.readers.programs.options import Options
from interlock.readers.shell.evaluate import arrays
from interlock.readers.shell.evaluate.scope import Scope

DECLARATIONS = frozenset({"export", "declare", "typeset", "local", "readonly"})
ALL_EXPORT = "option allexport"
REFERENCE = "reference "
"""With this prefix, the scope holds the variable that a `declare -n` stands for."""
FUNCTION = "function "
"""Functions are kept in the scope too, under this prefix."""

_READ = Options("a= d= i= n= N= p= t= u=")
_MAPFILE = Options("d= n= O= s= u= C= c=")
_ASSIGNMENT = re.compile(r"(\w+)(?:(\+?)=(.*))?", re.DOTALL)
_ELEMENT = re.compile(r"(\w+)\[(.+)\]")


def declared_names(argv: list[Arg]) -> list[str]:
    return [found[1] for word in argv[1:] if (found := _ASSIGNMENT.fullmatch(word))]


def elements_copied(argv: list[Arg], scope: Scope) -> int:
    """The cost of a builtin that rebuilds an array."""
    if argv[0] == "unset":
        return 16 * sum(len(scope.get(word.partition("[")[0]) or ()) for word in argv[1:] if "[" in word)
    return len(scope.get("@") or ()) if argv[0] == "shift" else 0


def _flags(invocation: Invocation) -> str:
    return "".join(word for word in invocation.argv[1:] if word.startswith("-"))


def _declare(invocation: Invocation) -> None:
    scope, flags = invocation.scope, _flags(invocation)
    for word in invocation.argv[1:]:
        if not (found := _ASSIGNMENT.fullmatch(word)):
            continue
        name, appends, value = found.groups()
        if "f" in flags:
            name = FUNCTION + name
        elif value is not None and "n" in flags and invocation.program != "export":
            scope.choose(name, scope.choices(value))
            scope.set(REFERENCE + name, value)
        elif value is not None:
            before = scope.scalar(name) if appends else ""
            scope.set(name, (UNKNOWN if before is None else before) + value)
        if "A" in flags:
            scope.set(arrays.ASSOCIATIVE + name, "yes")
        if "x" in flags or (invocation.program == "export" and "n" not in flags):
            scope.export(name)


def _unset(invocation: Invocation) -> None:
    for word in invocation.argv[1:]:
        if (element := _ELEMENT.fullmatch(word)) and (array := invocation.scope.get(element[1])):
            invocation.scope.set(element[1], *arrays.without(array, element[2]))
    for name in declared_names(invocation.argv):
        if "f" not in _flags(invocation):
            invocation.scope.set(name)
        if "v" not in _flags(invocation):
            invocation.scope.set(FUNCTION + name)


def _set(invocation: Invocation) -> None:
    words = invocation.argv[1:]
    for at, word in enumerate(words):
        if word == "allexport" or (word[:1] in ("-", "+") and "a" in word):
            switch = words[at - 1] if word == "allexport" else word
            invocation.scope.set(ALL_EXPORT, "yes" if switch.startswith("-") else "")
        elif word == "--" or not (word[:1] in ("-", "+") or (at and words[at - 1].endswith("o"))):
            invocation.scope.set("@", *words[at + (word == "--") :])
            return


def _shift(invocation: Invocation) -> None:
    count = "".join(invocation.argv[1:2]) or "1"
    arguments = invocation.scope.get("@")
    known = arguments is not None and re.fullmatch(r"[0-9]{1,6}", count)
    invocation.scope.choose("@", (arguments[int(count) :] if arguments is not None and known else None,))


def _cd(invocation: Invocation) -> None:
    scope = invocation.scope
    operands = invocation.operands
    stack = scope.get("DIRSTACK") or ()
    if invocation.program == "popd":
        target = stack[0] if stack else "."
        scope.set("DIRSTACK", *stack[1:])
    elif operands[:1] == ["-"]:
        target = scope.scalar("OLDPWD") or UNKNOWN
    else:
        target = operands[0] if operands else scope.scalar("HOME") or UNKNOWN
    before, after = invocation.cwd, invocation.local_path(target)
    if invocation.program == "pushd":
        scope.set("DIRSTACK", before, *stack[:63])
    scope.set("OLDPWD", before)
    scope.set("PWD", after if len(after) <= 4096 else UNKNOWN)


def _lines(invocation: Invocation) -> list[str]:
    return (invocation.stdin or UNKNOWN).removesuffix("\n").split("\n")


def _read(invocation: Invocation) -> None:
    """Any line of the input may be the one that is read."""
    parsed = _READ.parse(invocation.argv[1:])
    lines = list(dict.fromkeys(_lines(invocation)))
    separator = (invocation.scope.scalar("IFS") or "").strip()[:1] or None
    if array := parsed.last("-a"):
        invocation.scope.choose(array, tuple(tuple(line.split(separator)) for line in lines))
    names = [*map(str, parsed.operands[:64])] or ["REPLY"]
    rows = [line.strip().split(separator, len(names) - 1) for line in lines]
    for at, name in enumerate(names):
        values = (row[at] if at < len(row) else UNKNOWN if UNKNOWN in "".join(row) else "" for row in rows)
        invocation.scope.choose(name, tuple((value,) for value in dict.fromkeys(values)))


def _mapfile(invocation: Invocation) -> None:
    operands = _MAPFILE.parse(invocation.argv[1:]).operands
    invocation.scope.set(operands[0] if operands else "MAPFILE", *_lines(invocation))


STATE_BUILTINS: dict[str, Callable[[Invocation], None]] = {
    **dict.fromkeys(DECLARATIONS, _declare),
    **dict.fromkeys(("cd", "pushd", "popd"), _cd),
    **dict.fromkeys(("mapfile", "readarray"), _mapfile),
    "unset": _unset,
    "set": _set,
    "shift": _shift,
    "read": _read,
}

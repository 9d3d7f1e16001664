"""Programs that run a command once for each of many items: xargs, parallel and find."""

import re
import shlex
from collections.abc import Callable, Iterator
from itertools import takewhile

from interlock.shell.invocation import Invocation, Launch, shell_argv
from interlock.shell.limits import LimitError
from interlock.shell.options import Options
from interlock.shell.text import FOUND, UNKNOWN, Arg, arg, cover, joined, unescape
from interlock.shell.wrappers import split_quoted

_XARGS = Options(
    "0|null a|arg-file= d|delimiter= E= e|eof? I= J= i|replace? L= l|max-lines? n|max-args= P|max-procs="
    " s|max-chars= R= S= process-slot-var= r|no-run-if-empty t|verbose p|interactive x|exit",
    abbreviates=True,
)
_PARALLEL = Options("j|jobs= P|max-procs= n|max-args= N= I= a|arg-file= S|sshlogin= joblog= halt= colsep=")
_MOST_FOUND = 10_000
_FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")
_FIND_NAMES = ("-name", "-iname", "-path", "-ipath", "-wholename")
_FIND_FILTER = re.compile(
    r"-(?:[acm](?:time|min)|[ac]?newer\w*|size|empty|i?regex|user|perm|inum|xtype|i?lname)"
)


def _xargs(invocation: Invocation) -> Iterator[Launch]:
    parsed = _XARGS.parse(invocation.argv[1:], stops=True)
    if not (command := parsed.operands):
        return
    text = invocation.read(parsed.last("--arg-file") or "-")
    text = UNKNOWN if text is None else text
    placeholder = parsed.last("-I", "-J", "--replace") or (parsed.first("--replace") and "{}")
    if delimiter := parsed.last("--delimiter"):
        items = text.rstrip("\n").split(unescape(delimiter, nul="\n"))
    else:
        items = text.split("\n") if placeholder or parsed.first("--null") else split_quoted(text)
    items = [item.strip() for item in items if item.strip()]

    if placeholder:
        yield from (Launch(_filled(command, placeholder, item), inherits_stdin=False) for item in items)
        return
    most = parsed.last("--max-args") or ""
    size = int(most) if re.fullmatch(r"[1-9][0-9]{0,6}", most) else len(items) or 1
    for at in range(0, len(items) or 1, size):
        batch = [arg(item, command[-1].span) for item in items[at : at + size]]
        yield Launch(command + batch, inherits_stdin=False)


def _parallel(invocation: Invocation) -> Iterator[Launch]:
    operands = _PARALLEL.parse(invocation.argv[1:], stops=True).operands
    command = list(takewhile(lambda word: not word.startswith(":::"), operands))
    span = cover(*invocation.argv)
    items: list[str] = [word for word in operands[len(command) :] if not word.startswith(":::")]
    if len(command) == len(operands):
        items = (invocation.stdin or (UNKNOWN if command else "")).splitlines()
    for item in items:
        if command:
            template = joined(command)
            item = (template if "{}" in template else template + " {}").replace("{}", shlex.quote(item))
        yield Launch(shell_argv(arg(item, span)), inherits_stdin=False)


def found_paths(argv: list[Arg]) -> list[Arg]:
    """What `find` may find, as each of its roots followed by the name that it looks for."""
    args = argv[1:]
    start = len(list(takewhile(lambda word: re.fullmatch(r"-[HLPEXdsx]|-O\d", word), args)))
    roots = list(takewhile(lambda word: word[:1] not in "-(!", args[start:]))
    tests = list(takewhile(lambda word: word not in (*_FIND_ACTIONS, "-delete"), args[start + len(roots) :]))

    names: list[str] = []
    pending: list[str] = []  # The names of the alternative being read.
    for before, test, value in zip(["", *tests], tests, [*tests[1:], ""], strict=False):
        if test == "-prune" and value in ("-o", "-or"):
            pending = []
        elif test in ("-o", "-or"):
            names += pending
            pending = []
        elif before in ("!", "-not"):
            continue
        elif test in _FIND_NAMES:
            pending.append(value.removesuffix("/*").rpartition("/")[2])
        elif _FIND_FILTER.fullmatch(test):
            pending.append(f"some{UNKNOWN}")
    names = list(dict.fromkeys(names + pending)) or ["*"]
    if len(roots) * len(names) > _MOST_FOUND:
        raise LimitError(f"its `find` has more than {_MOST_FOUND:,} pairs of a folder and a name")
    return [
        arg(f"{root}/{FOUND}{name}", root.span)
        for root in roots or [arg(".", argv[0].span)]
        for name in names
    ]


def _find(invocation: Invocation) -> Iterator[Launch]:
    argv = invocation.argv
    words = iter(argv)
    found = found_paths(argv)
    for word in words:
        if word == "-delete":
            yield Launch([arg("rm", argv[0].span), *(arg(path, word.span) for path in found)])
        elif word in _FIND_ACTIONS and (command := list(takewhile(lambda end: end not in (";", "+"), words))):
            yield from (Launch(_filled(command, "{}", path)) for path in found)


def _filled(command: list[Arg], placeholder: str, item: str) -> list[Arg]:
    return [
        arg(word.replace(placeholder, item), word.span) if placeholder in word else word for word in command
    ]


FANOUTS: dict[str, Callable[[Invocation], Iterator[Launch]]] = {
    "xargs": _xargs,
    "parallel": _parallel,
    "find": _find,
}

"""Programs that run a command once for each of many items: xargs, parallel, find and fd."""

import re
import shlex
from collections.abc import Callable, Iterator
from itertools import takewhile

from interlock.model.text import FOUND, UNKNOWN, Arg, arg, cover, joined, unescape
from interlock.readers.invocation import Invocation, Launch, shell_argv
from interlock.readers.limits import LimitError
from interlock.readers.programs.options import Options
from interlock.readers.programs.wrappers import split_quoted

_XARGS = Options(
    "0|null a|arg-file= d|delimiter= E= e|eof? I= J= i|replace? L= l|max-lines? n|max-args= P|max-procs="
    " s|max-chars= R= S= process-slot-var= r|no-run-if-empty t|verbose p|interactive x|exit",
    abbreviates=True,
)
_PARALLEL = Options("j|jobs= P|max-procs= n|max-args= N= I= a|arg-file= S|sshlogin= joblog= halt= colsep=")
_FD = Options("e|extension= t|type= d|max-depth= E|exclude= S|size= changed-within= changed-before=")
_MOST_FOUND = 10_000
_FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")
_FIND_NAMES = ("-name", "-iname", "-path", "-ipath", "-wholename")
_FIND_FILTER = re.compile(r"-(?:[acm](?:time|min)|[ac]?newer\w*|size|user|perm|inum|i?lname)")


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
    groups = [[item] for item in items]
    most = parsed.last("--max-args") or ""
    if parsed.first("-L", "--max-lines") and not (delimiter or parsed.first("--null")):
        groups = [split_quoted(line) for line in text.split("\n") if line.strip()]
        most = parsed.last("-L", "--max-lines") or "1"
    size = int(most) if re.fullmatch(r"[1-9][0-9]{0,6}", most) else len(groups) or 1
    for at in range(0, len(groups) or 1, size):
        batch = [arg(item, command[-1].span) for group in groups[at : at + size] for item in group]
        yield Launch(command + batch, inherits_stdin=False)


def _parallel(invocation: Invocation) -> Iterator[Launch]:
    parsed = _PARALLEL.parse(invocation.argv[1:], stops=True)
    if parsed.first("--dry-run", "--dryrun"):
        return
    operands = parsed.operands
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

    names = list(dict.fromkeys(_sought(tests)))
    if len(roots) * len(names) > _MOST_FOUND:
        raise LimitError(f"its `find` has more than {_MOST_FOUND:,} pairs of a folder and a name")
    return [
        arg(f"{root}/{FOUND}{name}", root.span)
        for root in roots or [arg(".", argv[0].span)]
        for name in names
    ]


def _sought(tests: list[Arg]) -> list[str]:
    """The names that each alternative of a `find` expression can match."""
    sought: list[str] = []
    names: list[str] = []
    is_filtered = is_pruned = False
    for before, test, value in zip(["", *tests], [*tests, "-o"], [*tests[1:], "", ""], strict=False):
        if test in ("-o", "-or"):
            # A test of age or size picks out some files, but may pick any: those in `.git` too.
            sought += () if is_pruned else names or [UNKNOWN if is_filtered else "*"]
            names, is_filtered, is_pruned = [], False, False
        elif test == "-prune" and value in ("-o", "-or"):
            is_pruned = True
            sought.clear()
        elif before in ("!", "-not"):
            continue
        elif test in _FIND_NAMES:
            name = value.removesuffix("/*").rpartition("/")[2]
            names += [name, _in_any_case(name)] if test.startswith("-i") else [name]
        elif test in ("-empty", "-regex", "-iregex", "-xtype"):
            names.append(f"({test[1:]})")
        else:
            is_filtered |= bool(_FIND_FILTER.fullmatch(test))
    return sought


def _in_any_case(glob: str) -> str:
    """`*.md` becomes `*.[mM][dD]`."""
    if "[" in glob:
        return UNKNOWN
    return re.sub(r"[A-Za-z]", lambda letter: f"[{letter[0].lower()}{letter[0].upper()}]", glob)


def _find(invocation: Invocation) -> Iterator[Launch]:
    argv = invocation.argv
    words = iter(argv)
    found = found_paths(argv)
    for word in words:
        if word in _FIND_NAMES:
            next(words, None)
        elif word == "-delete":
            yield Launch([arg("rm", argv[0].span), *(arg(path, word.span) for path in found)])
        elif word in _FIND_ACTIONS and (command := list(takewhile(lambda end: end not in (";", "+"), words))):
            yield from (Launch(_filled(command, "{}", path)) for path in found)


def _fd(invocation: Invocation) -> Iterator[Launch]:
    argv = invocation.argv
    at = next(
        (at for at, word in enumerate(argv) if word in ("-x", "--exec", "-X", "--exec-batch")), len(argv)
    )
    if command := list(takewhile(lambda word: word != ";", argv[at + 1 :])):
        parsed = _FD.parse(argv[1:at])
        is_selective = parsed.first("--extension") or parsed.operands[:1] not in ([], ["."], [""])
        command += [] if any("{}" in word for word in command) else [arg("{}", command[-1].span)]
        for root in [*map(str, parsed.operands[1:])] or ["."]:
            yield Launch(_filled(command, "{}", f"{root}/{FOUND}{'(match)' if is_selective else '*'}"))


def _filled(command: list[Arg], placeholder: str, item: str) -> list[Arg]:
    return [
        arg(word.replace(placeholder, item), word.span) if placeholder in word else word for word in command
    ]


FANOUTS: dict[str, Callable[[Invocation], Iterator[Launch]]] = {
    "xargs": _xargs,
    "parallel": _parallel,
    "find": _find,
    "fd": _fd,
}

"""Programs that run a command once for each of many items: xargs, parallel, find and fd."""

import re
import shlex
from collections.abc import Callable, Iterator
from itertools import product, takewhile

from interlock.model.text import FOUND, UNKNOWN, Arg, arg, cover, unescape
from interlock.readers.invocation import Invocation, Launch, shell_argv
from interlock.readers.limits import LimitError
from interlock.readers.programs.options import Options, Parsed
from interlock.readers.programs.wrappers import split_quoted

_XARGS = Options(
    "0|null a|arg-file= d|delimiter= E= e|eof? I= J= i|replace? L= l|max-lines? n|max-args= P|max-procs="
    " s|max-chars= R= S= process-slot-var= r|no-run-if-empty t|verbose p|interactive x|exit",
    abbreviates=True,
)
_PARALLEL = Options(
    "j|jobs= P|max-procs= n|max-args= N= I= a|arg-file= S|sshlogin= joblog= halt= colsep="
    " dryrun|dry-run k|keep-order"
)
_FD = Options(
    "e|extension= t|type= d|max-depth= E|exclude= S|size= changed-within= changed-before= search-path="
)
_FD_ACTIONS = ("-x", "--exec", "-X", "--exec-batch")
_PLACEHOLDER = re.compile(r"\{(?P<number>[0-9]{0,3})(?P<part>[./]{0,2})\}")
"""`{}` is an item, `{2}` is that of the second source, and `{.}` or `{/}` is a part of its path."""
_COUNT = re.compile(r"[1-9][0-9]{0,8}")
_MOST_FOUND = 10_000
_FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")
_FIND_NAMES = ("-name", "-iname", "-path", "-ipath", "-wholename")
_FIND_FILTER = re.compile(r"-(?:[acm](?:time|min)|[ac]?newer\w*|size|user|perm|inum|i?lname)")


def _xargs(invocation: Invocation) -> Iterator[Launch]:
    for parsed in _XARGS.leading(invocation.argv[1:]):
        if parsed.operands:
            text = invocation.read(parsed.last("--arg-file") or "-")
            commands = _xargs_commands(parsed, UNKNOWN if text is None else text)
            yield from (Launch(command, inherits_stdin=False) for command in commands)


def _xargs_commands(parsed: Parsed, text: str) -> Iterator[list[Arg]]:
    command = parsed.operands
    placeholder: str | None = parsed.last("-I", "-J", "--replace")
    if not placeholder and parsed.first("--replace"):
        placeholder = "{}"
    delimiter = parsed.last("--delimiter")
    if delimiter:
        items = text.rstrip("\n").split(unescape(delimiter, nul="\n"))
    elif placeholder or parsed.first("--null"):
        items = text.split("\n")
    else:
        items = split_quoted(text)
    items = [item.strip() for item in items if item.strip()]
    if placeholder:
        yield from (_filled(command, placeholder, item) for item in items)
        return

    groups = [[item] for item in items]
    most = parsed.last("--max-args") or ""
    if parsed.first("-L", "--max-lines") and not (delimiter or parsed.first("--null")):
        groups = [split_quoted(line) for line in text.split("\n") if line.strip()]
        most = parsed.last("-L", "--max-lines") or "1"
    size = int(most) if _COUNT.fullmatch(most) else len(groups) or 1
    for at in range(0, len(groups) or 1, size):
        yield command + [arg(item, command[-1].span) for group in groups[at : at + size] for item in group]


def _parallel(invocation: Invocation) -> Iterator[Launch]:
    span = cover(*invocation.argv)
    for parsed in _PARALLEL.leading(invocation.argv[1:]):
        if parsed.first("--dry-run"):
            return
        command = list(takewhile(lambda word: not word.startswith(":::"), parsed.operands))
        sources = _parallel_sources(parsed.operands[len(command) :], invocation)
        if not sources:
            text = invocation.read(parsed.last("--arg-file") or "-")
            sources = [(text or (UNKNOWN if command else "")).splitlines()]
        for items in product(*sources):
            script = _parallel_script(" ".join(command), items, parsed.last("-I") or "{}")
            yield Launch(shell_argv(arg(script, span)), inherits_stdin=False)


def _parallel_sources(words: list[Arg], invocation: Invocation) -> list[list[str]]:
    """The items after each `:::`, and the lines of each file after `::::`."""
    sources: list[list[str]] = []
    names_files = False
    for word in words:
        if word.startswith(":::"):
            names_files = word.startswith("::::")
            if not names_files:
                sources.append([])
        elif names_files:
            sources.append((invocation.read(word) or UNKNOWN).splitlines())
        else:
            sources[-1].append(word)
    return sources


def _parallel_script(template: str, items: tuple[str, ...], placeholder: str) -> str:
    if not template:
        return " ".join(items)
    template = template.replace(placeholder, "{}")
    if not _PLACEHOLDER.search(template):
        template += " {}"

    def value(found: re.Match[str]) -> str:
        if found["part"]:
            return UNKNOWN
        number = int(found["number"] or 0)
        return shlex.join(items[number - 1 : number] if number else items)

    return _PLACEHOLDER.sub(value, template)


def _zargs(invocation: Invocation) -> Iterator[Launch]:
    """zsh's `zargs [OPTIONS --] ITEMS -- COMMAND`."""
    words = invocation.argv[1:]
    marks = [at for at, word in enumerate(words) if word == "--"]
    if marks:
        start, end = (marks[0] + 1, marks[1]) if len(marks) > 1 else (0, marks[0])
        if command := words[end + 1 :]:
            yield Launch(command + words[start:end])


def roots_and_expression(argv: list[Arg]) -> tuple[list[Arg], list[Arg]]:
    """Where a `find` starts, and its tests and actions."""
    args = argv[1:]
    start = len(list(takewhile(lambda word: re.fullmatch(r"-[HLPEXdsx]|-O\d", word), args)))
    roots = list(takewhile(lambda word: word[:1] not in "-(!", args[start:]))
    return roots or [arg(".", argv[0].span)], args[start + len(roots) :]


def found_paths(argv: list[Arg]) -> list[Arg]:
    """What `find` may find, as each of its roots followed by the name that it looks for."""
    return _found(*roots_and_expression(argv))


def _found(roots: list[Arg], expression: list[Arg]) -> list[Arg]:
    tests = list(takewhile(lambda word: word not in (*_FIND_ACTIONS, "-delete"), expression))
    names = list(dict.fromkeys(_sought(tests)))
    if len(roots) * len(names) > _MOST_FOUND:
        raise LimitError(f"its `find` has more than {_MOST_FOUND:,} pairs of a folder and a name")
    return [arg(f"{root}/{FOUND}{name}", root.span) for root in roots for name in names]


def _sought(tests: list[Arg]) -> list[str]:
    """The names that each alternative of a `find` expression can match."""
    alternatives: list[list[Arg]] = [[]]
    for word in tests:
        if word not in ("-o", "-or"):
            alternatives[-1].append(word)
        elif alternatives[-1][-1:] == ["-prune"]:
            alternatives = [[]]  # What came before only says where not to look.
        else:
            alternatives.append([])
    return [name for alternative in alternatives for name in _names_matching(alternative)]


def _names_matching(tests: list[Arg]) -> list[str]:
    names: list[str] = []
    is_filtered = False
    for before, test, value in zip(["", *tests], tests, [*tests[1:], ""], strict=False):
        if before in ("!", "-not"):
            continue
        if test in _FIND_NAMES:
            name = value.removesuffix("/*").rpartition("/")[2]
            names += [name, _in_any_case(name)] if test.startswith("-i") else [name]
        elif test in ("-empty", "-regex", "-iregex", "-xtype"):
            names.append(f"({test[1:]})")
        elif _FIND_FILTER.fullmatch(test):
            is_filtered = True
    # A test of age or size picks out some files, but may pick any: those in `.git` too.
    return names or [UNKNOWN if is_filtered else "*"]


def _in_any_case(glob: str) -> str:
    """`*.md` becomes `*.[mM][dD]`."""
    if "[" in glob:
        return UNKNOWN
    return re.sub(r"[A-Za-z]", lambda letter: f"[{letter[0].lower()}{letter[0].upper()}]", glob)


def _find(invocation: Invocation) -> Iterator[Launch]:
    argv = invocation.argv
    roots, expression = roots_and_expression(argv)
    for branch in _branches(expression):
        words = iter(branch)
        found = _found(roots, branch)
        for word in words:
            if word in _FIND_NAMES:
                next(words, None)
            elif word == "-delete":
                yield Launch([arg("rm", argv[0].span), *(arg(path, word.span) for path in found)])
            elif word in _FIND_ACTIONS and (command := list(takewhile(_is_in_command, words))):
                yield from (Launch(_filled(command, "{}", path)) for path in found)


def _is_in_command(word: str) -> bool:
    return word not in (";", "+")


def _branches(expression: list[Arg]) -> list[list[Arg]]:
    """An `-o` straight after an action starts a search for other files, with actions of its own."""
    branches: list[list[Arg]] = [[]]
    for before, word in zip(["", *expression], expression, strict=False):
        if word in ("-o", "-or") and before in (";", "+", "-delete"):
            branches.append([])
        else:
            branches[-1].append(word)
    return branches


def _fd(invocation: Invocation) -> Iterator[Launch]:
    argv = invocation.argv
    start = next((at for at, word in enumerate(argv) if word in _FD_ACTIONS), len(argv))
    command = list(takewhile(lambda word: word != ";", argv[start + 1 :]))
    if not command:
        return
    if not any(_PLACEHOLDER.search(word) for word in command):
        command.append(arg("{}", command[-1].span))
    command = [arg(_PLACEHOLDER.sub(_whole_or_unknown, word), word.span) for word in command]
    parsed = _FD.parse(argv[1:start])
    is_selective = parsed.first("--extension") or parsed.operands[:1] not in ([], ["."], [""])
    roots: list[str] = [*parsed.operands[1:], *parsed.all("--search-path")]
    for root in roots or ["."]:
        yield Launch(_filled(command, "{}", f"{root}/{FOUND}{'(match)' if is_selective else '*'}"))


def _whole_or_unknown(placeholder: re.Match[str]) -> str:
    return f"./{UNKNOWN}" if placeholder["part"] else "{}"


def _filled(command: list[Arg], placeholder: str, item: str) -> list[Arg]:
    return [
        arg(word.replace(placeholder, item), word.span) if placeholder in word else word for word in command
    ]


FANOUTS: dict[str, Callable[[Invocation], Iterator[Launch]]] = {
    "xargs": _xargs,
    "zargs": _zargs,
    "parallel": _parallel,
    "find": _find,
    "fd": _fd,
}


def may_fan_out(program: str, flat: str) -> bool:
    """Whether a program in `FANOUTS` may run anything, given its arguments in lower case."""
    if program == "find":
        return "-exec" in flat or "-ok" in flat or "-delete" in flat
    return program != "fd" or "-x" in flat or "--exec" in flat

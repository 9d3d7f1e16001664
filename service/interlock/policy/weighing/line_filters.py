"""What `grep`, `sed` and their kind make of the lines that git has listed."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from interlock.model.effects import Run
from interlock.model.text import UNKNOWN, Arg
from interlock.readers.programs.options import Options

_GREP = Options(
    "v|invert-match E|extended-regexp F|fixed-strings i|ignore-case w|word-regexp x|line-regexp e|regexp="
)
_SED = Options("E|r|regexp-extended e|expression=")
_CUT = Options("c|characters= d|delimiter= f|fields=")
_PICK_OR_ORDER = ("head", "tail", "sort", "uniq")
_COUNT_OR_ORDER = re.compile(r"(?:-n)?[-+]?[0-9]+|-[nruV]+")

_TOKEN = re.compile(r"\\.|\[\^?\]?[^]\[\\]*\]|.", re.DOTALL)
_SPECIAL_IF_EXTENDED = "|()+?{}"
_MOST_REPEATS = 2
"""Each `*` or `+` multiplies the time that a search may take by the length of the line."""
_SUBSTITUTION = re.compile(r"s(?P<mark>[^\w\s\\])(?P<pattern>(?:\\.|(?!\1)[^\\])+)\1\1(?P<everywhere>g?)")
_LINE_DELETION = re.compile(r"/(?P<pattern>(?:\\.|[^/\\])+)/d")
_FIRST_FIELD = re.compile(r"\s*(?:(?P<negated>!?)/(?P<pattern>(?:\\.|[^/\\])+)/\s*)?\{\s*print \$1;?\s*\}\s*")
_RANGE = re.compile(r"(?P<first>[1-9][0-9]?)(?P<onwards>-?)")


@dataclass(frozen=True, slots=True)
class Lines:
    lines: tuple[str, ...]
    is_exact: bool = True
    """If not, what is printed is some of these lines."""


def filtered(run: Run, given: Lines) -> Lines | None:
    """None if it is not known what comes out."""
    args = run.argv[1:]
    if run.program in _PICK_OR_ORDER:
        return replace(given, is_exact=False) if all(map(_COUNT_OR_ORDER.fullmatch, args)) else None
    if run.program == "egrep":
        return _grep(args, given, is_extended=True)
    return _FILTERS[run.program](args, given)


def _compiled(pattern: str, is_extended: bool, flags: int = 0) -> re.Pattern[str] | None:
    """A POSIX expression as Python's. None unless it is simple enough to mean the same, and to be quick."""
    tokens = _TOKEN.findall(pattern.replace("[[:space:]]", r"\s"))
    if not is_extended:
        tokens = [_from_basic(before, token) for before, token in zip(["^", *tokens], tokens, strict=False)]
    text = "".join(tokens)
    has_rare_token = any(
        token in ("[", "{") or re.fullmatch(r"\\[^\WsSwWb]|\\[<>]", token) for token in tokens
    )
    repeats = sum(token in ("*", "+", "?", "(") for token in tokens)
    if (
        UNKNOWN in text
        or has_rare_token
        or repeats > _MOST_REPEATS
        or re.search(r"\)[*+]|\(\?|[*+][?+]", text)
    ):
        return None
    try:
        return re.compile(text, flags)
    except re.error:
        return None


def _from_basic(before: str, token: str) -> str:
    """In a basic expression, `|` and its kind are special only after a backslash, and a first `*` is not."""
    if token in _SPECIAL_IF_EXTENDED or (token == "*" and before in ("^", r"\|", r"\(")):
        return f"\\{token}"
    if token[0] == "\\" and token[-1] in _SPECIAL_IF_EXTENDED:
        return token[-1]
    return token


def _selected(given: Lines, patterns: Sequence[re.Pattern[str] | None], is_inverted: bool) -> Lines:
    known = [pattern for pattern in patterns if pattern]
    if len(known) < len(patterns):
        return replace(given, is_exact=False)
    kept = (line for line in given.lines if any(each.search(line) for each in known) != is_inverted)
    return replace(given, lines=tuple(kept))


def _grep(args: list[Arg], given: Lines, is_extended: bool = False) -> Lines | None:
    parsed = _GREP.parse(args)
    texts = [*parsed.all("--regexp"), *parsed.operands]
    names_file = len(parsed.operands) > (0 if parsed.first("--regexp") else 1)
    if names_file or not texts or any(_GREP.find(name) is None for name in parsed.given):
        return None
    flags = re.IGNORECASE if parsed.first("--ignore-case") else 0
    patterns = []
    for text in texts:
        if parsed.first("--fixed-strings") and UNKNOWN not in text:
            pattern: re.Pattern[str] | None = re.compile(re.escape(text), flags)
        else:
            pattern = _compiled(text, is_extended or bool(parsed.first("--extended-regexp")), flags)
        if pattern and parsed.first("--line-regexp"):
            pattern = re.compile(f"^(?:{pattern.pattern})$", flags)
        elif pattern and parsed.first("--word-regexp"):
            pattern = re.compile(rf"(?<!\w)(?:{pattern.pattern})(?!\w)", flags)
        patterns.append(None if "\n" in text else pattern)
    return _selected(given, patterns, is_inverted=bool(parsed.first("--invert-match")))


def _sed(args: list[Arg], given: Lines) -> Lines | None:
    """Only one command is followed, which deletes lines or a part of each."""
    parsed = _SED.parse(args)
    scripts = [*parsed.all("--expression"), *parsed.operands]
    if len(scripts) != 1 or any(_SED.find(name) is None for name in parsed.given):
        return None
    is_extended = bool(parsed.first("--regexp-extended"))
    if found := _LINE_DELETION.fullmatch(scripts[0]):
        return _selected(given, [_compiled(found["pattern"], is_extended)], is_inverted=True)
    found = _SUBSTITUTION.fullmatch(scripts[0])
    # Of two alternatives, sed takes the longer and Python the first.
    pattern = _compiled(found["pattern"], is_extended) if found and "|" not in found["pattern"] else None
    if not (found and pattern):
        return None
    count = 0 if found["everywhere"] else 1
    return _edited(given, lambda line: pattern.sub("", line, count))


def _awk(args: list[Arg], given: Lines) -> Lines | None:
    found = _FIRST_FIELD.fullmatch(args[0]) if len(args) == 1 else None
    if not found:
        return None
    if found["pattern"]:
        given = _selected(given, [_compiled(found["pattern"], is_extended=True)], bool(found["negated"]))
    return _edited(given, lambda line: "".join(line.split()[:1]))


def _cut(args: list[Arg], given: Lines) -> Lines | None:
    parsed = _CUT.parse(args)
    found = _RANGE.fullmatch(parsed.last("--characters", "--fields") or "")
    if not found or parsed.operands or any(_CUT.find(name) is None for name in parsed.given):
        return None
    first = int(found["first"])
    taken = slice(first - 1, None if found["onwards"] else first)
    if parsed.first("--characters"):
        return _edited(given, lambda line: line[taken])
    mark = parsed.last("--delimiter") or "\t"
    return _edited(given, lambda line: mark.join(line.split(mark)[taken]) if mark in line else line)


def _tr(args: list[Arg], given: Lines) -> Lines | None:
    match args:
        case ["-d", characters] if not characters.strip(" *+"):
            return _edited(given, lambda line: line.translate(str.maketrans("", "", characters)))
    return None


def _edited(given: Lines, edit: Callable[[str], str]) -> Lines:
    return replace(given, lines=tuple(map(edit, given.lines)))


_FILTERS: dict[str, Callable[[list[Arg], Lines], Lines | None]] = {
    "awk": _awk,
    "cut": _cut,
    "grep": _grep,
    "sed": _sed,
    "tr": _tr,
}

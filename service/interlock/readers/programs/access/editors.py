"""Programs that edit files by a script or a patch, and the backups that they keep."""

import re
from collections.abc import Iterable, Iterator

from interlock.model.effects import Access
from interlock.model.paths import basename
from interlock.model.text import UNKNOWN, Arg, arg, cover, literal_arg
from interlock.readers.invocation import Invocation
from interlock.readers.patches import patch_changes
from interlock.readers.programs.access.usage import (
    ANYTHING,
    OVERWRITES,
    READS,
    WRITES,
    Touch,
    Usage,
    any_option,
    by_program,
    each,
    inside,
    suffixed,
)
from interlock.readers.programs.options import Options, Parsed

_SED = Options("e|expression= f|file= I|i|in-place? l|line-length=", abbreviates=True)
_SED_PART = re.compile(
    r"""
      / (?: \\. | [^\\/\n] )*+ /                                              # An address.
    | \\ (?P<quote>.) (?: \\. | (?!(?P=quote))[^\\] )*+ (?P=quote)            # The same, as in `\,a,`.
    | [sy] (?P<mark>[^\\\n]) (?: (?: \\. | (?!(?P=mark))[^\\] )*+ (?P=mark) ){2} [gpeiImM0-9]*+
    | [aicerR\#] (?: \\. | [^\\\n] )*+                                        # Text, up to the line's end.
    | [btT:] [^;\n]*+                                                         # A label.
    | [wW] [ \t]++ (?P<written> [^\n]++ )
    | [/\\sy] .*                                                              # A part that is never closed.
    """,
    re.VERBOSE | re.DOTALL,
)
_SED_WRITES = r"(?:^|[^a-dfhj-lnoq-z])w\s"
"""Finds a `w` command or flag in lower-case text. The only letters that may stand before it are flags."""
_BSD_SUFFIX = re.compile(r"\.\w+|~")
_PERL = Options("e|E|expression= i|in-place? M|m|module= I= F? x? C?")
"""`-0` and `-l` take only digits, so `-0777pi` reads well as a row of flags."""
_PATCH = Options(
    "i|input= o|output= p|strip= d|directory= r|reject-file= F|fuzz= B|prefix= z|suffix= C|check|dry-run"
    " R|reverse b|backup",
    abbreviates=True,
)
_PATCH_HEADER = re.compile(r"^--- ([^\t\n]++).*+\n\+\+\+ ([^\t\n]+)", re.MULTILINE)
_NO_FILE = "/dev/null"


def _in_place(files: list[Arg], suffix: str | None) -> Iterator[Touch]:
    """A `*` in the suffix of the backups stands for the file's name."""
    yield from each(Access.OVERWRITE, files)
    if not suffix:
        return
    for file in files:
        if "*" in suffix:
            folder = file.removesuffix(basename(file))
            yield Touch(Access.OVERWRITE, arg(folder + suffix.replace("*", basename(file)), file.span))
        else:
            yield Touch(Access.OVERWRITE, suffixed(file, suffix))


def _sed(parsed: Parsed, _: Invocation) -> Iterator[Touch]:
    operands, suffix = parsed.operands, parsed.last("--in-place")
    if parsed.first("--in-place") and not suffix and operands[2:] and _BSD_SUFFIX.fullmatch(operands[0]):
        suffix, *operands = operands
    scripts = parsed.all("--expression")
    if not parsed.first("--expression", "--file"):
        scripts, operands = operands[:1], operands[1:]
    yield from _in_place(operands, suffix) if parsed.first("--in-place") else each(Access.READ, operands)
    yield from each(Access.OVERWRITE, _written_by_sed(scripts))


def _written_by_sed(scripts: Iterable[Arg]) -> Iterator[Arg]:
    for script in scripts:
        if re.search(_SED_WRITES, script.lower()):
            parts = _SED_PART.finditer(script)
            yield from (literal_arg(part["written"], script.span) for part in parts if part["written"])


def _perl(parsed: Parsed, _: Invocation) -> Iterator[Touch]:
    if parsed.first("--in-place"):
        files = parsed.operands if parsed.first("--expression") else parsed.operands[1:]
        yield from _in_place(files, parsed.last("--in-place"))


def _patch(parsed: Parsed, invocation: Invocation) -> Iterator[Touch]:
    if parsed.first("--dry-run"):
        return
    yield from each(Access.OVERWRITE, parsed.all("--output", "--reject-file"))
    if parsed.first("--output"):
        return
    source = parsed.last("--input") or "".join(parsed.operands[1:2]) or "-"
    text = invocation.read(source) or UNKNOWN
    # A patch that the command spells out keeps what it replaces. Any other may be gone afterwards.
    change = Access.OVERWRITE if UNKNOWN in text else Access.EDIT
    named = [Touch(change, word) for word in parsed.operands[:1]]
    for access, name, _ in named or _named_in_patch(text, parsed, invocation):
        path = name if name.startswith("/") else inside(parsed.last("--directory"), name)
        yield Touch(access, path)
        if parsed.first("--backup", "--suffix") and UNKNOWN not in path:
            yield Touch(Access.OVERWRITE, suffixed(path, parsed.last("--suffix") or ".orig"))


def _named_in_patch(text: str, parsed: Parsed, invocation: Invocation) -> Iterator[Touch]:
    span = cover(*invocation.argv)
    if UNKNOWN in text:
        yield Touch(Access.OVERWRITE, arg(f"./{UNKNOWN}", span))
    strip = parsed.last("--strip") or ""
    for header in _PATCH_HEADER.findall(text):
        old, new = reversed(header) if parsed.first("--reverse") else header
        names = (old if new == _NO_FILE else new).split("/")
        kept = names[int(strip) :] if re.fullmatch(r"[0-9]{1,3}", strip) else names[-1:]
        yield Touch(Access.DELETE if new == _NO_FILE else Access.EDIT, arg("/".join(kept), span))


def _apply_patch(_: Parsed, invocation: Invocation) -> Iterator[Touch]:
    """Codex also offers its patch tool as a program."""
    span = cover(*invocation.argv)
    patch = invocation.argv[1] if invocation.argv[1:] else invocation.stdin or ""
    return (Touch(access, literal_arg(path, span)) for access, path in patch_changes(patch))


_SED_CHANGES = re.compile(f"{any_option(_SED, '--in-place').pattern}|{_SED_WRITES}")
USAGES = by_program(
    {
        "sed gsed": Usage(_SED, _sed, READS | OVERWRITES, changes_with=_SED_CHANGES),
        "perl ruby": Usage(_PERL, _perl, OVERWRITES, changes_with=any_option(_PERL, "--in-place")),
        "patch": Usage(_PATCH, _patch, WRITES | {Access.DELETE}),
        "apply_patch applypatch": Usage(Options(), _apply_patch, ANYTHING - READS),
    }
)

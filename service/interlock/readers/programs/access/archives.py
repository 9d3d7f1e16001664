"""Programs that pack, unpack and compress files. The names in an archive are not known."""

import re
from collections.abc import Iterator

from interlock.model.effects import Access
from interlock.model.text import UNKNOWN, Arg, arg, has_glob
from interlock.readers.invocation import Invocation
from interlock.readers.programs.access.usage import (
    ANYTHING,
    OVERWRITES,
    WRITES,
    Touch,
    Usage,
    by_program,
    each,
    inside,
)
from interlock.readers.programs.options import Options, Parsed

_TAR = Options(
    "x|get|extract c|create r|u|update|append t|list delete f|file= C|directory= O|to-stdout exclude="
    " k|skip-old-files|keep-old-files X|exclude-from= T|files-from= I|use-compress-program= strip-components="
    " xform|transform= owner= group= mode= mtime= sort= H|format= b|blocking-factor= N|newer= remove-files"
    " z|gzip j|bzip2 J|xz v|verbose",
    abbreviates=True,
)
_ZIP = Options("r|R|recurse-paths m|move x|exclude= i|include= P|password= b|temp-path= n|suffixes=")
_UNZIP = Options("o|overwrite d|directory= P= x l|t|v|p|c|z|Z|inspect j")
_SEVEN_ZIP = Options("o= p? y a? t? x? i? m?")
_COMPRESSOR = Options(
    "c|to-stdout|stdout d|uncompress|decompress f|force k|keep r|recursive l|t|list|test S|suffix= T|threads="
    " o|output=",
    abbreviates=True,
)
_FROM_A_WILDCARD = re.compile(r"[*?[].*", re.DOTALL)
_SUFFIXES = {"gzip": ".gz", "pigz": ".gz", "bzip2": ".bz2", "xz": ".xz", "zstd": ".zst"}
_DECOMPRESSORS = {"gunzip": ".gz", "bunzip2": ".bz2", "unxz": ".xz", "unzstd": ".zst"}


def _unpacked(access: Access, folder: Arg | None, members: list[Arg], program: Arg) -> Iterator[Touch]:
    for member in members or [arg(UNKNOWN, program.span)]:
        # The program matches a wildcard against the archive's names, and lets it cross slashes.
        name = arg(_FROM_A_WILDCARD.sub(UNKNOWN, member), member.span) if has_glob(member) else member
        yield Touch(access, inside(folder, name), is_recursive=True)


def _with_dashes(args: list[Arg]) -> list[Arg]:
    """`tar czf a.tgz src` is `tar -c -z -f a.tgz src`."""
    if not args or args[0].startswith("-"):
        return args
    letters, rest = args[0], iter(args[1:])
    words = []
    for letter in letters:
        words.append(arg(f"-{letter}", letters.span))
        option = _TAR.find(f"-{letter}")
        if option and option.value and (value := next(rest, None)) is not None:
            words.append(value)
    return [*words, *rest]


def _tar(_: Parsed, invocation: Invocation) -> Iterator[Touch]:
    parsed = _TAR.parse(_with_dashes(invocation.argv[1:]))
    folder = parsed.last("--directory")
    if parsed.first("--extract") and not parsed.first("--to-stdout"):
        access = Access.EDIT if parsed.first("--keep-old-files") else Access.OVERWRITE
        renames = parsed.first("--strip-components", "--transform")
        yield from _unpacked(access, folder, [] if renames else parsed.operands, invocation.argv[0])
    elif parsed.first("--create", "--append"):
        members = [word if word.startswith("/") else inside(folder, word) for word in parsed.operands]
        yield from each(Access.READ, members, is_recursive=True)
        if parsed.first("--remove-files"):
            yield from each(Access.MOVE, members, is_recursive=True)
        yield from each(Access.OVERWRITE if parsed.first("--create") else Access.EDIT, parsed.all("--file"))
    elif parsed.first("--delete"):
        yield from each(Access.OVERWRITE, parsed.all("--file"))


def _zip(parsed: Parsed, _: Invocation) -> Iterator[Touch]:
    is_recursive = bool(parsed.first("--recurse-paths"))
    yield from each(Access.OVERWRITE, parsed.operands[:1])  # It replaces the members of the same names.
    yield from each(Access.READ, parsed.operands[1:], is_recursive)
    if parsed.first("--move"):
        yield from each(Access.MOVE, parsed.operands[1:], is_recursive)


def _unzip(parsed: Parsed, invocation: Invocation) -> Iterator[Touch]:
    if parsed.first("--inspect"):
        return
    # Without -o it asks before it replaces a file, and a pipe may give the answer.
    replaces = parsed.first("--overwrite") or invocation.stdin is not None
    members = [] if parsed.first("-x", "-j") else parsed.operands[1:]
    access = Access.OVERWRITE if replaces else Access.EDIT
    yield from _unpacked(access, parsed.last("--directory"), members, invocation.argv[0])


def _seven_zip(parsed: Parsed, invocation: Invocation) -> Iterator[Touch]:
    if parsed.operands[:1] in (["x"], ["e"]):
        access = Access.OVERWRITE if parsed.first("-y") or parsed.last("-a") == "oa" else Access.EDIT
        yield from _unpacked(access, parsed.last("-o"), [], invocation.argv[0])
    elif parsed.operands[:1] in (["a"], ["u"], ["d"]):
        yield from each(Access.OVERWRITE, parsed.operands[1:2])
        yield from each(Access.READ, parsed.operands[2:], is_recursive=True)


def _python_archiver(parsed: Parsed, invocation: Invocation) -> Iterator[Touch]:
    """`python -m zipfile` and `python -m tarfile`."""
    yield from each(Access.OVERWRITE, parsed.all("--create"))
    if parsed.first("--extract"):
        yield from _unpacked(Access.OVERWRITE, next(iter(parsed.operands), None), [], invocation.argv[0])


def _cpio(parsed: Parsed, invocation: Invocation) -> Iterator[Touch]:
    if parsed.first("--extract", "--pass-through"):
        folder = parsed.operands[-1] if parsed.first("--pass-through") and parsed.operands else None
        yield from _unpacked(Access.OVERWRITE, folder or parsed.last("--directory"), [], invocation.argv[0])


def _compress(parsed: Parsed, invocation: Invocation) -> Iterator[Touch]:
    is_recursive = bool(parsed.first("--recursive"))
    if parsed.first("--stdout"):
        yield from each(Access.READ, parsed.operands, is_recursive)
    if parsed.first("--stdout", "--test"):
        return
    program = invocation.program
    suffix = parsed.last("--suffix") or (_SUFFIXES | _DECOMPRESSORS)[program]
    expands = program in _DECOMPRESSORS or parsed.first("--decompress")
    results = [
        arg(word.removesuffix(suffix) if expands else word + suffix, word.span) for word in parsed.operands
    ]
    yield from each(
        Access.OVERWRITE if parsed.first("--force") else Access.EDIT, parsed.all("--output") or results
    )
    if not parsed.first("--keep") and "zstd" not in program:
        yield from each(Access.MOVE, parsed.operands, is_recursive)


_NO_DELETE = ANYTHING - {Access.DELETE}
USAGES = by_program(
    {
        "tar bsdtar": Usage(_TAR, _tar, _NO_DELETE),
        "zip": Usage(_ZIP, _zip, _NO_DELETE),
        "zipfile tarfile": Usage(Options("c|create= e|extract= filter="), _python_archiver, OVERWRITES),
        "cpio": Usage(Options("i|extract p|pass-through D|directory= F|file= H|format="), _cpio, OVERWRITES),
        "unzip": Usage(_UNZIP, _unzip, WRITES),
        "7z 7za 7zz": Usage(_SEVEN_ZIP, _seven_zip, _NO_DELETE - {Access.MOVE}),
        " ".join(_SUFFIXES | _DECOMPRESSORS): Usage(_COMPRESSOR, _compress, _NO_DELETE),
    }
)

"""Redirects, and programs that each name their files in a way of their own."""

import re
from collections.abc import Iterator

from interlock.model.effects import Access
from interlock.model.text import arg, cover, literal_arg
from interlock.readers.invocation import Invocation
from interlock.readers.programs.access.usage import (
    OVERWRITES,
    READS,
    WRITES,
    Touch,
    Usage,
    by_program,
    each,
)
from interlock.readers.programs.options import Options, Parsed

_AWK = Options("f|file|e|source|expression= F|field-separator= v|assign= i|include=")
_UNIQ = Options("f|skip-fields= s|skip-chars= w|check-chars=", abbreviates=True)
_TRUNCATE = Options("s|size= r|reference=", abbreviates=True)
_SD = Options("p|preview f|flags= n|max-replacements=")
_OPENSSL = Options("in= out= keyout= text pubout noout", single_dash=True)
SQLITE = Options("c|cmd|command= init|file= separator= nullvalue= newline= readonly", single_dash=True)
_PKILL = Options("F|pidfile= f|full x|exact u|euid= U|uid= P|parent= g|pgroup= signal=", abbreviates=True)
_CHMOD = Options("R|recursive reference=", abbreviates=True)
_MODE = re.compile(r"[0-7]{1,5}|[ugoa]*[-+=][^/]*")
_SHUTS_OWNER_OUT = re.compile(r"0*[0-6]?[0-7]{1,2}|(?:.*,)?[ua]*[-=].*")
_SSH_KEYGEN = Options("f= t= N= C= b= P= m= R= F= a= p")
LOSES_ROWS = re.compile(r"\b(?:delete|update|replace|drop)\b|\.(?:restore|read)\b", re.IGNORECASE)
_SQLITE_OUTPUT = re.compile(
    r"""^\.(?:output|once|backup|save)(?: +(?:main|-[\w-]+))* +['"]?([^'"|\n]+)""",
    re.IGNORECASE | re.MULTILINE,
)
_XXD = Options("c|cols= g|groupsize= l|len= s|seek= o= n|name=", single_dash=True)
_SPLIT = Options(
    "a|suffix-length= b|bytes= C|line-bytes= l|lines= n|number= t|separator= additional-suffix=",
    abbreviates=True,
)
_CSPLIT = Options("f|prefix= b|suffix-format= n|digits=", abbreviates=True)


def _input_redirect(_: Parsed, invocation: Invocation) -> Iterator[Touch]:
    return each(Access.READ, invocation.argv[1:])


def _output_redirect(_: Parsed, invocation: Invocation) -> Iterator[Touch]:
    return each(Access.EDIT if invocation.appends else Access.OVERWRITE, invocation.argv[1:])


def _awk(parsed: Parsed, _: Invocation) -> Iterator[Touch]:
    operands = parsed.operands if parsed.first("--expression") else parsed.operands[1:]
    files = (word for word in operands if not re.match(r"\w+=", word))
    return each(Access.OVERWRITE if "inplace" in parsed.all("--include") else Access.READ, files)


def _input_and_output(parsed: Parsed, _: Invocation) -> Iterator[Touch]:
    yield from each(Access.READ, parsed.operands[:1])
    yield from each(Access.OVERWRITE, parsed.operands[1:2])


def _sd(parsed: Parsed, _: Invocation) -> Iterator[Touch]:
    return each(Access.READ if parsed.first("--preview") else Access.OVERWRITE, parsed.operands[2:])


def _truncate(parsed: Parsed, _: Invocation) -> Iterator[Touch]:
    only_grows = (parsed.last("--size") or "").startswith(("+", ">", "%"))
    return each(Access.EDIT if only_grows else Access.OVERWRITE, parsed.operands)


def _chmod(parsed: Parsed, _: Invocation) -> Iterator[Touch]:
    # A mode such as `-w` reads as an option, so the first operand is not always the mode.
    has_mode = parsed.operands and _MODE.fullmatch(parsed.operands[0])
    files = parsed.operands[1:] if has_mode else parsed.operands
    # A folder that its owner cannot enter hides all that is below it.
    shuts_owner_out = not has_mode or _SHUTS_OWNER_OUT.fullmatch(parsed.operands[0])
    return each(Access.EDIT, files, is_recursive=bool(shuts_owner_out or parsed.first("--recursive")))


def _ssh_keygen(parsed: Parsed, invocation: Invocation) -> Iterator[Touch]:
    """It asks before it replaces a key, and a pipe may give the answer."""
    if parsed.first("-t", "-N") and not parsed.first("-p"):
        yield from each(Access.EDIT if invocation.stdin is None else Access.OVERWRITE, parsed.all("-f"))


def _dd(parsed: Parsed, _: Invocation) -> Iterator[Touch]:
    settings = {word.partition("=")[0]: arg(word.partition("=")[2], word.span) for word in parsed.operands}
    if "if" in settings:
        yield Touch(Access.READ, settings["if"])
    if "of" in settings:
        appends = "append" in settings.get("oflag", "") and "notrunc" in settings.get("conv", "")
        yield Touch(Access.EDIT if appends else Access.OVERWRITE, settings["of"])


def _split(parsed: Parsed, invocation: Invocation) -> Iterator[Touch]:
    """The names of the pieces start with a prefix."""
    if invocation.program == "split":
        prefix = "".join(parsed.operands[1:2]) or "x"
    else:
        prefix = parsed.last("--prefix") or "xx"
    yield Touch(Access.OVERWRITE, arg(f"{prefix}??*", cover(*invocation.argv)))


def _openssl(parsed: Parsed, _: Invocation) -> Iterator[Touch]:
    shows_key = parsed.first("--text") or not parsed.first("--pubout", "--out", "--noout")
    if shows_key and parsed.operands[:1] in (["rsa"], ["ec"], ["pkey"], ["base64"]):
        yield from each(Access.READ, parsed.all("--in"))
    yield from each(Access.OVERWRITE, parsed.all("--out", "--keyout"))


def _pid_file(parsed: Parsed, _: Invocation) -> Iterator[Touch]:
    return each(Access.READ, parsed.all("--pidfile"))


def _sqlite(parsed: Parsed, invocation: Invocation) -> Iterator[Touch]:
    """A statement that replaces rows loses them, as `sed -i` loses lines."""
    script = "\n".join([*parsed.all("--command"), *parsed.operands[1:], invocation.stdin or ""])
    change = Access.OVERWRITE if LOSES_ROWS.search(script) else Access.EDIT
    for word in parsed.operands[:1]:
        if word != ":memory:":
            path = arg(word.removeprefix("file:").partition("?")[0], word.span)
            yield Touch(Access.READ, path)
            if not parsed.first("--readonly"):
                yield Touch(change, path)
    span = cover(*invocation.argv)
    yield from each(Access.OVERWRITE, (literal_arg(name, span) for name in _SQLITE_OUTPUT.findall(script)))


def _ffmpeg(_: Parsed, invocation: Invocation) -> Iterator[Touch]:
    """Without `-y` it asks before it replaces its output."""
    return each(Access.OVERWRITE, invocation.argv[-1:] if "-y" in invocation.argv[:-1] else [])


def _last_operand(_: Parsed, invocation: Invocation) -> Iterator[Touch]:
    return each(Access.OVERWRITE, invocation.argv[2:][-1:])


USAGES = by_program(
    {
        "<": Usage(Options(), _input_redirect, READS),
        ">": Usage(Options(), _output_redirect, WRITES),
        "awk gawk mawk": Usage(_AWK, _awk, READS | WRITES, changes_with=re.compile("inplace")),
        "uniq": Usage(_UNIQ, _input_and_output, READS | WRITES),
        "sd": Usage(_SD, _sd, READS | WRITES),
        "truncate": Usage(_TRUNCATE, _truncate, WRITES),
        "chmod": Usage(_CHMOD, _chmod, frozenset({Access.EDIT})),
        "pkill pgrep start-stop-daemon": Usage(_PKILL, _pid_file, READS),
        "ssh-keygen": Usage(_SSH_KEYGEN, _ssh_keygen, WRITES),
        "dd": Usage(Options(), _dd, READS | WRITES),
        "xxd": Usage(_XXD, _input_and_output, READS | WRITES),
        "split": Usage(_SPLIT, _split, OVERWRITES),
        "csplit": Usage(_CSPLIT, _split, OVERWRITES),
        "convert magick wkhtmltopdf": Usage(Options(), _last_operand, OVERWRITES),
        "openssl": Usage(_OPENSSL, _openssl, READS | WRITES),
        "sqlite3": Usage(SQLITE, _sqlite, READS | WRITES),
        "ffmpeg": Usage(Options(), _ffmpeg, OVERWRITES),
        "json.tool": Usage(Options("indent="), _input_and_output, READS | WRITES),
    }
)

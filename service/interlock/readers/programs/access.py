"""Which files a program shows or sends, and which it changes."""

import re
from collections.abc import Iterator

from interlock.model.effects import Access, FileEffect
from interlock.model.paths import basename
from interlock.model.text import Arg, arg
from interlock.readers.programs.command_line import CommandLine

_PRINTERS = {
    "<",
    "cat",
    "tac",
    "nl",
    "less",
    "more",
    "head",
    "tail",
    "bat",
    "strings",
    "xxd",
    "od",
    "hexdump",
}
_PRINTERS |= {"base64", "cut", "sort", "uniq", "rev", "paste", "diff", "tar", "zip", "gzip"}
_FILTERS = {"grep", "egrep", "fgrep", "rg", "sed", "awk", "jq", "yq"}
"""Their first operand is an expression, unless an option supplies it."""
_KEEP_SECRETS = {"ssh-add", "ssh-keygen", "wc", "sha256sum", "shasum", "md5sum"}
"""What these read from standard input, they do not show."""
_COPIERS = {"cp", "mv", "install", "ln", "rsync", "scp"}
REMOVERS = {"rm", "mv", "unlink", "shred", "rimraf", "trash", "chmod", "chown", "chattr"}
_EDITORS = {">", "tee", "sponge", "truncate", "vi", "vim", "nvim", "nano", "ed", "ex", "emacs", "patch"}
_IN_PLACE = {"sed", "perl", "yq"}

READERS = frozenset(
    {*_PRINTERS, *_FILTERS, "curl", "wget", "dd", "scp", "rsync", "gh", "aws", "gsutil", "sqlite3", "openssl"}
)
WRITERS = frozenset({*_COPIERS, *REMOVERS, *_EDITORS, *_IN_PLACE, "dd", "curl", "wget", "sqlite3"})


def reads(command_line: CommandLine) -> Iterator[Arg]:
    program, parsed = command_line.program, command_line.parsed
    operands = parsed.operands
    if program in _PRINTERS:
        reader = (
            "".join(command_line.invocation.upstream[:1])
            if program == "<"
            else command_line.invocation.downstream
        )
        yield from () if reader in _KEEP_SECRETS else operands
    elif program in _FILTERS:
        if not parsed.first("--quiet-match", "--in-place"):
            yield from operands if parsed.first("--expression") else operands[1:]
    elif program in ("curl", "wget"):
        yield from parsed.all("--upload-file", "--post-file", "--body-file")
        for value in parsed.all(
            "--data", "--data-binary", "--data-ascii", "--data-urlencode", "--json", "--form"
        ):
            if found := re.match(r"[^@<]*[@<]([^;]*)", value):
                yield arg(found[1], value.span)
    elif program == "openssl":
        shows = parsed.first("--text") or not parsed.first("--pubout", "--out", "--noout")
        if shows and operands[:1] in (["rsa"], ["ec"], ["pkey"], ["base64"]):
            yield from parsed.all("--in")
    elif program == "dd":
        yield from _settings(operands, "if=")
    elif program == "sqlite3":
        yield from operands[:1]
    elif program == "gh":
        yield from operands[2:] if operands[:1] == ["gist"] or operands[1:2] == ["upload"] else ()
    elif operands and ":" in operands[-1]:  # A copy to another host or a bucket.
        yield from operands[:-1]


def writes(command_line: CommandLine) -> Iterator[Arg]:
    """A folder that is removed or moved counts as `folder/*` too."""
    program, parsed = command_line.program, command_line.parsed
    operands = parsed.operands
    if program in _COPIERS and operands:
        folder = parsed.last("--target-directory")
        sources, target = (operands, folder) if folder else (operands[:-1], operands[-1])
        yield target
        yield from (arg(f"{target}/{basename(source)}", target.span) for source in sources)
        operands = sources
    if program in REMOVERS:
        yield from operands
        yield from (arg(f"{word}/*", word.span) for word in operands)
    elif program in _EDITORS or (program in _IN_PLACE and parsed.first("--in-place")):
        yield from operands
    elif program == "dd":
        yield from _settings(operands, "of=")
    elif program == "sqlite3":
        yield from operands[:1]
    elif program in ("curl", "wget"):
        yield from parsed.all("--output", "--output-document")


def file_effects(command_line: CommandLine) -> Iterator[FileEffect]:
    """What a program does to the files that it names."""
    invocation = command_line.invocation
    if command_line.program in READERS:
        for word in reads(command_line):
            yield FileEffect(Access.READ, arg(invocation.path(word), word.span), invocation.step)
    if command_line.program in WRITERS:
        access = Access.DELETE if command_line.program in REMOVERS else Access.OVERWRITE
        for word in writes(command_line):
            if not word.endswith("/*") or word in command_line.parsed.operands:
                yield FileEffect(access, arg(invocation.path(word), word.span), invocation.step)


def _settings(operands: list[Arg], prefix: str) -> Iterator[Arg]:
    return (arg(word.removeprefix(prefix), word.span) for word in operands if word.startswith(prefix))

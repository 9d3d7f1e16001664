"""Which files a program shows or sends, and which it changes."""

import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from functools import cached_property

from interlock.rules.calls import Call
from interlock.shell.paths import basename, home_of
from interlock.shell.text import FOUND, Arg, arg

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

_GLOB = re.compile(r"[*?[]")


def reads(call: Call) -> Iterator[Arg]:
    program, parsed = call.program, call.parsed
    operands = parsed.operands
    if program in _PRINTERS:
        reader = "".join(call.invocation.upstream[:1]) if program == "<" else call.invocation.downstream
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


def writes(call: Call) -> Iterator[Arg]:
    """A folder that is removed or moved counts as `folder/*` too."""
    program, parsed = call.program, call.parsed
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


def _settings(operands: list[Arg], prefix: str) -> Iterator[Arg]:
    return (arg(word.removeprefix(prefix), word.span) for word in operands if word.startswith(prefix))


class PathPatterns:
    """Globs for paths. One that starts with neither `/` nor `~/` matches in any folder; `!` excludes."""

    def __init__(self, patterns: tuple[str, ...]) -> None:
        self.included = [_from_home(pattern) for pattern in patterns if not pattern.startswith("!")]
        self._excluded = [_from_home(pattern[1:]) for pattern in patterns if pattern.startswith("!")]
        self._in_folders = [
            pattern.rpartition("/") for pattern in self.included if "/" in pattern.lstrip("~/")
        ]

    def matches(self, path: str) -> bool:
        """`path` is absolute. Its last name may be a glob, which matches if it could name a listed file."""
        includes, excludes, holds_listed = self._finders
        path = _from_home(path.replace(FOUND, ""))
        folder, _, glob = path.rpartition("/")
        paths = [path, f"{folder}/{glob.strip('*')}"] if "*" in glob else [path]
        if _GLOB.search(glob) and len(glob) < 256 and holds_listed(folder):
            names = (name for *_, name in self._in_folders if glob[0] == "." or name[:1] != ".")
            paths += (f"{folder}/{name}" for name in names if fnmatchcase(name, glob))
        return any(map(includes, paths)) and not excludes(path)

    @cached_property
    def _finders(self) -> list[Callable[[str], object]]:
        """Compiled on first use, since most commands need none."""
        return [
            re.compile("|".join(map(_path_regex, patterns)) or "(?!)", re.IGNORECASE | re.DOTALL).search
            for patterns in (self.included, self._excluded, [folder for folder, *_ in self._in_folders])
        ]


def _from_home(path: str) -> str:
    home = home_of(path)
    return "~" + path[len(home) :] if path.startswith(home + "/") else path


def _path_regex(pattern: str) -> str:
    wildcards = {"**": ".*", "*": "[^/]{0,255}", "?": "[^/]"}
    body = "".join(wildcards.get(piece) or re.escape(piece) for piece in re.split(r"(\*\*|[*?])", pattern))
    return ("^" if pattern.startswith(("/", "~/")) else "/") + body + r"\Z"

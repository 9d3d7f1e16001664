"""Which files a program shows or sends, and which it changes."""

import re
from collections.abc import Iterator
from fnmatch import translate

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
_COPIERS = {"cp", "mv", "install", "ln", "rsync", "scp"}
REMOVERS = {"rm", "mv", "unlink", "shred", "rimraf", "trash", "chmod", "chown", "chattr"}
_EDITORS = {">", "tee", "sponge", "truncate", "vi", "vim", "nvim", "nano", "ed", "ex", "emacs", "patch"}
_IN_PLACE = {"sed", "perl", "yq"}

READERS = frozenset(
    {*_PRINTERS, *_FILTERS, "curl", "wget", "dd", "scp", "rsync", "gh", "aws", "gsutil", "sqlite3"}
)
WRITERS = frozenset({*_COPIERS, *REMOVERS, *_EDITORS, *_IN_PLACE, "dd", "curl", "wget", "sqlite3"})

_GLOB = re.compile(r"[*?[]")


def reads(call: Call) -> Iterator[Arg]:
    program, parsed = call.program, call.parsed
    operands = parsed.operands
    if program in _PRINTERS:
        owner = call.invocation.upstream[:1] if program == "<" else []
        yield from () if owner in (["ssh-add"], ["wc"], ["gpg"]) else operands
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
        self.included = [pattern for pattern in patterns if not pattern.startswith("!")]
        self._excluded = [pattern[1:] for pattern in patterns if pattern.startswith("!")]
        self._compiled: dict[bool, re.Pattern[str]] = {}

    def matches(self, path: str) -> bool:
        """`path` is absolute. Its last name may be a glob, which matches if it could name a listed file."""
        path = path.replace(FOUND, "")
        home = home_of(path)
        spellings = [path, "~" + path[len(home) :]] if path.startswith(home + "/") else [path]
        if any(map(self._regex(excluded=True).search, spellings)):
            return False
        if _GLOB.search(name := basename(path)) and len(name) < 256:
            could_name = re.compile(translate(name)).match
            listed = [basename(pattern) for pattern in self.included if "/" in pattern.lstrip("~/")]
            visible = [each for each in listed if name[0] == "." or each[0] != "."]
            spellings += [
                each.removesuffix(name) + new for each in spellings for new in filter(could_name, visible)
            ]
        return any(map(self._regex(excluded=False).search, spellings))

    def _regex(self, excluded: bool) -> re.Pattern[str]:
        if excluded not in self._compiled:
            patterns = map(_path_regex, self._excluded if excluded else self.included)
            self._compiled[excluded] = re.compile("|".join(patterns) or "(?!)", re.IGNORECASE | re.DOTALL)
        return self._compiled[excluded]


def _path_regex(pattern: str) -> str:
    wildcards = {"**": ".*", "*": "[^/]{0,255}", "?": "[^/]"}
    body = "".join(wildcards.get(piece) or re.escape(piece) for piece in re.split(r"(\*\*|[*?])", pattern))
    return ("^" if pattern.startswith(("/", "~/")) else "/") + body + r"\Z"

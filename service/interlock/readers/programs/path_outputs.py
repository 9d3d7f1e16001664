"""What the programs that print paths, such as `dirname` and `find`, print."""

import re
from collections.abc import Callable

from interlock.model.paths import basename, resolve
from interlock.model.text import FOUND, UNKNOWN
from interlock.readers.invocation import Invocation
from interlock.readers.programs.fanout import found_paths
from interlock.readers.programs.options import Options

_MKTEMP = Options("p= tmpdir? suffix= t")
_BASENAME = Options("a|multiple s|suffix=")


def _mktemp(invocation: Invocation) -> str:
    parsed = _MKTEMP.parse(invocation.argv[1:])
    in_temp = not parsed.operands or parsed.first("-t", "--tmpdir")
    folder = parsed.last("-p", "--tmpdir") or ("/tmp" if in_temp else invocation.cwd)
    template = parsed.operands[0] if parsed.operands else "tmp.XXXXXX"
    return f"{resolve(invocation.local_path(folder), template)}{invocation.argv[0].span[0]}\n"


def _ls(invocation: Invocation) -> str:
    names = invocation.operands
    lists_operands = any(re.match(r"-\w*d", word) for word in invocation.argv)
    if not names or not (lists_operands or all("*" in name for name in names)):
        names = ["*"]  # The names within a folder, without that folder.
    return "".join(
        f"{folder or '.'}/{FOUND}{name}\n"
        for folder, _, name in (n.rstrip("/").rpartition("/") for n in names)
    )


def _each(rewrite: Callable[[Invocation, str], str]) -> Callable[[Invocation], str]:
    """A program that prints a line for each operand."""
    return lambda invocation: "".join(f"{rewrite(invocation, word)}\n" for word in invocation.operands)


def _basename(invocation: Invocation) -> str:
    parsed = _BASENAME.parse(invocation.argv[1:])
    paths, suffix = parsed.operands, parsed.last("--suffix") or ""
    if len(paths) == 2 and not parsed.given:
        paths, suffix = paths[:1], paths[1]
    return "".join(f"{basename(path).removesuffix(suffix) or basename(path)}\n" for path in paths)


def _dirname(_: Invocation, path: str) -> str:
    if folder := path.rstrip("/").rpartition("/")[0]:
        return folder
    if path.startswith("/"):
        return "/"
    return UNKNOWN if UNKNOWN in path else "."


def _readlink(invocation: Invocation) -> str:
    return PATH_PRINTERS["realpath"](invocation) if "-f" in invocation.argv else UNKNOWN


_WHICH = _each(lambda _, name: f"/usr/bin/{basename(name)}")
PATH_PRINTERS: dict[str, Callable[[Invocation], str]] = {
    "mktemp": _mktemp,
    "pwd": lambda invocation: invocation.cwd + "\n",
    "find": lambda invocation: "".join(f"{path}\n" for path in found_paths(invocation.argv)),
    "which": _WHICH,
    "type": _WHICH,
    "command": _WHICH,
    "basename": _basename,
    "dirname": _each(_dirname),
    "realpath": _each(Invocation.local_path),
    "readlink": _readlink,
    "ls": _ls,
}

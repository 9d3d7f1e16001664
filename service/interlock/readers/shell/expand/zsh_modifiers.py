"""The modifiers of zsh, such as the `:h` that takes a path's folder."""

import re
import shlex
from collections.abc import Callable

from interlock.model.paths import basename, resolve
from interlock.model.text import UNKNOWN
from interlock.readers.shell.expand.operators import LONGEST_MATCHED, without_lone_star

_LONGEST_MODIFIED = 4096
"""A longer value comes out unknown."""
_SUBSTITUTION = r"(?P<all>g?)s/(?P<old>[^/]+)/(?P<new>[^/]*)/?"
_MODIFIER = re.compile(rf"(?:{_SUBSTITUTION}|(?P<letter>[A-Za-z]))(?::|\Z)")
_EXTENSION = re.compile(r"\.([^./]*)\Z")
_QUOTING = re.compile(r"""\\(.)|['"]""")


def modified(text: str, modifiers: str, cwd: str) -> str:
    """Apply modifiers such as `A:h`. The result of one that is not listed here is unknown."""
    at = 0
    while at < len(modifiers):
        found = _MODIFIER.match(modifiers, at)
        if not found or len(text) > _LONGEST_MODIFIED or len(modifiers) > LONGEST_MATCHED:
            return UNKNOWN
        letter, at = found["letter"], found.end()
        if not letter:
            text = text.replace(found["old"], found["new"], -1 if found["all"] else 1)
        elif letter in "aAP":
            text = resolve(cwd, text)
        elif letter in _BY_LETTER:
            text = _BY_LETTER[letter](text)
        else:
            return UNKNOWN
    return text if len(text) <= _LONGEST_MODIFIED else UNKNOWN


def _head(path: str) -> str:
    folder, slash, name = path.rstrip("/").rpartition("/")
    if UNKNOWN in name:
        return UNKNOWN
    return folder or ("/" if slash or path.startswith("/") else ".")


def _extension(path: str) -> str:
    found = _EXTENSION.search(path)
    if found:
        return found[1]
    return UNKNOWN if UNKNOWN in path else ""


_BY_LETTER: dict[str, Callable[[str], str]] = {
    "h": _head,
    "t": basename,
    "r": lambda path: without_lone_star(path, _EXTENSION.sub("", path)),
    "e": _extension,
    "l": str.lower,
    "u": str.upper,
    "q": shlex.quote,
    "Q": lambda text: _QUOTING.sub(r"\1", text),
}

"""Which scripts are read from the disk, and what they say."""

import re

from interlock.model.facts import CannotTell, FileText, Text
from interlock.model.paths import basename, is_within
from interlock.model.text import UNKNOWN, Arg, escape_globs, pattern_of
from interlock.readers.invocation import Site
from interlock.readers.limits import LimitError
from interlock.readers.shell.evaluate.context import Context

_INSTALLED = re.compile(r"/(?:bin|dev|etc|lib|nix|opt|proc|sbin|snap|sys|usr|Applications|Library|System)/")
_DEPENDENCY = re.compile(r"/(?:node_modules|site-packages|\.?venv/bin)/")
_MADE_BY_AUTOTOOLS = re.compile(
    r"\n# Generated (?:by GNU Autoconf |by configure\.|automatically by config\.status)"
)
"""The header of `configure`, `config.status` or `libtool`, which count as installed tools."""
_HEADER_LENGTH = 512


def text_on_disk(path: Arg, context: Context) -> str | None:
    """The text of the script at an absolute path, unless it is not to be read or has not been looked up."""
    inspector = context.reading.inspector
    if not inspector.sees_disk or UNKNOWN in path or not is_own_script(path, context.site):
        return None
    if pattern_of(path) != escape_globs(path) and "*" in path:  # It stands for files that are not named.
        return None
    answer = inspector.ask(FileText(str(path)))
    if isinstance(answer, CannotTell) and answer.is_past_limit:
        raise LimitError(f"its script `{basename(path)}` cannot be read: {answer.reason}")
    if not isinstance(answer, Text) or answer.text is None:
        return None
    return None if _MADE_BY_AUTOTOOLS.search(answer.text, 0, _HEADER_LENGTH) else answer.text


def is_own_script(path: str, site: Site) -> bool:
    """An installed tool is a program like any other, and a file of settings may hold secrets."""
    name = basename(path)
    if name.startswith(".env") or name.endswith(".env"):
        return False
    if site.project not in ("/", site.home) and is_within(path, site.project):
        return not _DEPENDENCY.search(path, len(site.project))
    return not (_INSTALLED.match(path) or _DEPENDENCY.search(path) or path.startswith(f"{site.home}/."))

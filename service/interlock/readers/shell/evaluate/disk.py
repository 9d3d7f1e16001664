"""Which scripts are read from the disk, and what they say."""

import re

from interlock.model.facts import FileText, Text
from interlock.model.paths import basename, is_within
from interlock.model.text import UNKNOWN, Arg, escape_globs, pattern_of
from interlock.readers.invocation import Site
from interlock.readers.shell.evaluate.context import Context

_INSTALLED = re.compile(r"/(?:bin|dev|etc|lib|nix|opt|proc|sbin|snap|sys|usr|Applications|Library|System)/")
_DEPENDENCY = re.compile(r"/(?:node_modules|site-packages|\.?venv/bin)/")
_MAX_SELF_RUNS = 2
"""A script may run itself once, as in `"$0" build`. Deeper than that it would show the same lines again."""


def text_on_disk(path: Arg, context: Context) -> str | None:
    """The text of the script at an absolute path, unless it is not to be read or has not been looked up."""
    inspector = context.reading.inspector
    if not inspector.sees_disk or UNKNOWN in path or not is_own_script(path, context.site):
        return None
    if pattern_of(path) != escape_globs(path) and "*" in path:  # It stands for files that are not named.
        return None
    if context.running_files.count(path) >= _MAX_SELF_RUNS:
        return None
    answer = inspector.ask(FileText(str(path)))
    return answer.text if isinstance(answer, Text) else None


def is_own_script(path: str, site: Site) -> bool:
    """An installed tool is a program like any other, and a file of settings may hold secrets."""
    name = basename(path)
    if name.startswith(".env") or name.endswith(".env"):
        return False
    if site.project not in ("/", site.home) and is_within(path, site.project):
        return not _DEPENDENCY.search(path, len(site.project))
    return not (_INSTALLED.match(path) or _DEPENDENCY.search(path) or path.startswith(f"{site.home}/."))

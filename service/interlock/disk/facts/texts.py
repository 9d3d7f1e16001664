"""The text of a script, a makefile or a package manifest."""

import os
import stat

from interlock.model.facts import CannotTell, Text

MAX_TEXT_BYTES = 1 << 20
"""Far above any script that people write by hand."""
_SMALLEST_BUNDLE_BYTES = 50_000
_LONGEST_AVERAGE_LINE = 200


def file_text(path: str) -> Text | CannotTell:
    """Pipes and devices count as no file, and so do a compiled program and a JavaScript bundle."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            return Text(None)
        # Were the file swapped for a pipe just now, a blocking read would never end.
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            content = file.read(MAX_TEXT_BYTES + 1) or b""
    except (FileNotFoundError, NotADirectoryError):
        return Text(None)
    first_line = content.partition(b"\n")[0]
    if b"\0" in first_line or _is_bundle(path, content):
        return Text(None)
    if len(content) > MAX_TEXT_BYTES:
        return CannotTell(f"it is larger than {MAX_TEXT_BYTES:,} bytes", is_past_limit=True)
    # A shell drops NUL bytes, and in a reader's text they would mark what is unknown.
    return Text(content.replace(b"\0", b"").decode("utf-8-sig", errors="replace"))


def _is_bundle(path: str, content: bytes) -> bool:
    """Whether it is JavaScript that a build has made: very large, or large and minified."""
    if not path.endswith((".js", ".mjs", ".cjs")) or len(content) <= _SMALLEST_BUNDLE_BYTES:
        return False
    return len(content) > min(MAX_TEXT_BYTES, _LONGEST_AVERAGE_LINE * content.count(b"\n"))

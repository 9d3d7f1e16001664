"""The files that a patch changes, in the form that starts `*** Begin Patch` or as a unified diff."""

import re
from collections.abc import Iterator

from interlock.model.effects import Access

_HEADER = re.compile(r"\*\*\* ?(Add File|Update File|Delete File|Move to|Move File): ?([^\r\n]*)")
_DIFF_HEADER = re.compile(r"--- (?:a/)?([^\t\r\n]+)[^\n]*\n\+\+\+ (?:b/)?([^\t\r\n]+)")
_ACCESS = {"Add File": Access.OVERWRITE, "Update File": Access.EDIT, "Delete File": Access.DELETE}
_NO_FILE = "/dev/null"
_DEEPEST_INDENT = 256


def patch_changes(patch: str) -> list[tuple[Access, str]]:
    """Each path as it is written, with what is done to it."""
    return list(_sections(patch)) or list(_diffs(patch))


def _sections(patch: str) -> Iterator[tuple[Access, str]]:
    updated = ""
    for header in _HEADER.finditer(patch):
        if not _starts_line(patch, header.start()):
            continue
        verb, path = header[1], header[2].strip()
        if verb in _ACCESS:
            updated = path
            yield _ACCESS[verb], path
            continue
        source, _, target = path.rpartition(" -> ") if verb == "Move File" else (updated, "", path)
        if source:
            yield Access.MOVE, source
        yield Access.OVERWRITE, target


def _starts_line(patch: str, index: int) -> bool:
    """Tools accept a header that is indented."""
    before = patch[max(0, index - _DEEPEST_INDENT) : index]
    return not before.rpartition("\n")[2].strip()


def _diffs(patch: str) -> Iterator[tuple[Access, str]]:
    position = 0
    while (position := patch.find("--- ", position)) >= 0:
        is_line_start = position == 0 or patch[position - 1] == "\n"
        header = _DIFF_HEADER.match(patch, position) if is_line_start else None
        position += 1
        if not header:
            continue
        old, new = header[1], header[2]
        if new == _NO_FILE:
            yield Access.DELETE, old
        elif old == _NO_FILE:
            yield Access.OVERWRITE, new
        else:
            yield from ((Access.EDIT, path) for path in dict.fromkeys((old, new)))

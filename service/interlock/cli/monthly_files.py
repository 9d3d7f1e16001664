"""Adding entries to `YYYY-MM.md`. A file is only ever appended to, so what a person wrote there stays."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from interlock.present.markdown import month_heading

MarkdownEntry = tuple[str, ...]
"""The heading, then the lines of the fields."""

_DOTS_IN_HEADING, _WORDS_IN_HEADING = 3, 8
"""As in `### TIME · GATE · TIER · APPROVER`."""
_TELLING = ("- **Chosen:**", "- **Why:**", "- **Cost if wrong:**")
_FIELDS = ("- **Default:**", *_TELLING, "- **Scope:**", "- **Comment:**")


def add_missing(file: Path, entries: Sequence[tuple[str, bool]]) -> int:
    """Take the month's entries, each with whether it is wanted, and return how many were added.

    The unwanted ones are needed too, or one of them in the file could pass for an edit of another.
    """
    saved = file.read_bytes().decode("utf-8-sig") if file.exists() else ""
    text = saved.replace("\r\n", "\n")
    absent = _absent([_parse(markdown)[0] for markdown, _ in entries], _parse(text))
    new = [entries[index][0] for index in absent if entries[index][1]]
    if new:
        start = _gap_after(text) if text.strip() else f"{month_heading(file.stem)}\n"
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("a", encoding="utf-8", newline="\n" if text == saved else "\r\n") as output:
            output.write(start + "\n".join(new))
    return len(new)


def _gap_after(text: str) -> str:
    """What leaves a blank line between `text` and the next entry."""
    if text.endswith("\n\n"):
        return ""
    return "\n" if text.endswith("\n") else "\n\n"


def _parse(text: str) -> list[MarkdownEntry]:
    found: list[list[str]] = []
    for line in map(str.strip, text.splitlines()):
        if line.startswith("### ") and line.count(" · ") >= _DOTS_IN_HEADING:
            # A person may have written after the heading.
            found.append([" ".join(line.split()[:_WORDS_IN_HEADING])])
        elif found and line.startswith(("- **", "* **")) and f"-{line[1:]}".startswith(_FIELDS):
            found[-1].append(f"-{line[1:]}")
    return list(map(tuple, found))


def _absent(entries: Sequence[MarkdownEntry], saved: Sequence[MarkdownEntry]) -> list[int]:
    """The places of the entries that are in `saved` neither as they are nor edited."""
    unclaimed = Counter(saved)
    by_heading: dict[str, set[int]] = defaultdict(set)
    for index, entry in enumerate(entries):
        if unclaimed[entry]:
            unclaimed[entry] -= 1
        else:
            by_heading[entry[0]].add(index)
    known = set(entries)
    for edited in unclaimed.elements():
        if edited not in known:
            telling = {line for line in edited if line.startswith(_TELLING)}
            likeness = {index: len(telling.intersection(entries[index])) for index in by_heading[edited[0]]}
            if any(likeness.values()):
                by_heading[edited[0]].remove(max(sorted(likeness), key=likeness.__getitem__))
    return sorted(index for indexes in by_heading.values() for index in indexes)

"""Counts and lists, in words."""

from collections.abc import Iterator, Sequence

MOST_LISTED = 5


def counted(count: int, noun: str, at_least: bool = False) -> str:
    return f"{'at least ' if at_least else ''}{count:,} {noun}{'' if count == 1 else 's'}"


def listing(heading: str, items: Sequence[str]) -> Iterator[str]:
    yield heading
    yield from (f"· {item}" for item in items[:MOST_LISTED])
    if len(items) > MOST_LISTED:
        yield f"· and {len(items) - MOST_LISTED:,} more"


class Reassurance(str):
    """A line which says that nothing is at stake. It is shown only where that is certain."""

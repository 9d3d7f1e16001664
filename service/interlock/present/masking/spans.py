"""Sets of spans, and text with some spans masked."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate

import ahocorasick

from interlock.model.text import Span
from interlock.present.masking.secret import MASK

_LONGEST_KEY = 128
"""Only this much of a value is searched for, since the search slows down with the length of its keys."""
_SHORTEST_PART = 6
"""A shorter value counts only where it stands alone, since it may be part of a word by chance."""


class Spans:
    """Spans in order, with those that touch joined into one."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self.starts: list[int] = []
        self.ends: list[int] = []
        for start, end in sorted(spans):
            if self.ends and start <= self.ends[-1]:
                self.ends[-1] = max(end, self.ends[-1])
            elif start < end:
                self.starts.append(start)
                self.ends.append(end)

    def overlaps(self, start: int, end: int) -> bool:
        after = bisect_right(self.ends, start)
        return after < len(self.starts) and self.starts[after] < end


class MaskedText:
    def __init__(self, original: str, hidden: Iterable[Span]) -> None:
        self._hidden = spans = Spans(hidden)
        kept = zip([0, *spans.ends], [*spans.starts, len(original)], strict=True)
        self.text = MASK.join(original[start:end] for start, end in kept)
        growth = (len(MASK) - (end - start) for start, end in zip(spans.starts, spans.ends, strict=True))
        self._shifts = [0, *accumulate(growth)]

    def moved(self, span: Span) -> Span:
        """Where a span of the original lies in `text`. One that reaches into a mask covers all of it."""
        return self._moved(span[0], inside=0), self._moved(span[1], inside=len(MASK))

    def _moved(self, index: int, inside: int) -> int:
        before = bisect_left(self._hidden.starts, index)
        if before and index < self._hidden.ends[before - 1]:
            return self._hidden.starts[before - 1] + self._shifts[before - 1] + inside
        return index + self._shifts[before]


class Values:
    """Finds any number of known values in one pass over a text."""

    def __init__(self, values: Iterable[str]) -> None:
        by_start: dict[str, list[str]] = {}
        for value in sorted(values, key=len, reverse=True):
            by_start.setdefault(value[:_LONGEST_KEY], []).append(value)
        self._automaton = ahocorasick.Automaton()
        for key, candidates in by_start.items():
            self._automaton.add_word(key, (len(key), candidates))
        self._automaton.make_automaton()

    def places_in(self, text: str) -> Iterator[Span]:
        if not len(self._automaton):
            return
        found_start = found_end = 0
        for last, (key_length, candidates) in self._automaton.iter(text):
            start = last + 1 - key_length
            if found_start < start < found_end:
                continue
            end = start + len(next((value for value in candidates if text.startswith(value, start)), ""))
            stands_alone = not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum())
            if end - start >= _SHORTEST_PART or (stands_alone and start < end):
                found_start, found_end = start, end
                yield start, end

    def found_in(self, texts: Iterable[str]) -> set[str]:
        return {text[start:end] for text in texts for start, end in self.places_in(text)}

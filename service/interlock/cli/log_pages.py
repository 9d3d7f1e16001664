"""Reading the decision log a page at a time."""

import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice

from interlock.cli.records import Place, Records
from interlock.model.decisions import Decision, LogFilter
from interlock.present.log_view import decision_key

_PAGE = 1_000
_FOLLOW_EVERY_SECONDS = 0.25


class LogReader:
    """Reads the entries that a filter selects, and remembers where the log ended."""

    def __init__(self, records: Records, where: LogFilter) -> None:
        self._records = records
        self._where = where
        self._end: Place = None

    def unread(self) -> Iterator[Decision]:
        """Oldest first, from the start of the log or from where the last reading ended."""
        while True:
            page = self._records.log_page(self._where, self._end, _PAGE, newest_first=False)
            self._end = page.next_page or page.log_end
            yield from page.entries
            if not page.next_page:
                return

    def last_entries(self, count: int) -> list[Decision]:
        return list(islice(self._newest_first(count), count))[::-1]

    def last_decisions(self, count: int) -> list[Decision]:
        """The entries of the last decisions. A decision has one for each of its gates."""
        decisions = islice(groupby(self._newest_first(2 * count), decision_key), count)
        return [entry for _, entries in decisions for entry in entries][::-1]

    def follow(self) -> Iterator[Iterable[Decision]]:
        """What has been added, again and again."""
        while True:
            time.sleep(_FOLLOW_EVERY_SECONDS)
            yield self.unread()

    def _newest_first(self, expected: int) -> Iterator[Decision]:
        size = min(expected, _PAGE)
        page = self._records.log_page(self._where, None, size, newest_first=True)
        self._end = page.log_end
        yield from page.entries
        while page.next_page:
            page = self._records.log_page(self._where, page.next_page, size, newest_first=True)
            yield from page.entries


def entries_around(records: Records, sessions: Sequence[str]) -> Iterator[Decision]:
    """All entries from these sessions' first second to their last or, with none named, the whole log."""
    if not sessions:
        return LogReader(records, LogFilter()).unread()
    seconds = {
        int(entry.recorded_at)
        for session in sessions
        for entry in LogReader(records, LogFilter(session_id=session)).unread()
    }
    span = LogFilter(since=min(seconds, default=0), until=max(seconds, default=0) + 1)
    return LogReader(records, span).unread()

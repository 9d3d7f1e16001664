"""Reading the decision log a page at a time, and showing it in a terminal."""

import json
import time
from collections.abc import Iterator, Sequence
from copy import copy
from itertools import chain, islice

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message
from rich.console import Console
from rich.table import Table
from rich.text import Text

from interlock.cli.records import Records
from interlock.model.visible import visible
from interlock.present.markdown import timestamp
from interlock_client.v1 import review_pb2 as pb

_PAGE = 1_000
_FOLLOW_EVERY = 0.25
_COLUMNS = {"TIME (UTC)": 20, "DECISION": 10, "GATE": 24, "SESSION": 36}
_ROOM_FOR_COLUMNS = 150
_STYLES = {"approval": "green", "departure": "yellow", "decline": "red", "denial": "red"}


def pages(records: Records, query: pb.ListDecisionsRequest) -> Iterator[pb.ListDecisionsResponse]:
    request = copy(query)
    request.page_size = query.page_size or _PAGE
    while True:
        page = records.decisions_page(request)
        yield page
        if not page.next_page_token:
            return
        request.page_token = page.next_page_token


def batches(
    records: Records, query: pb.ListDecisionsRequest, last: int, follow: bool
) -> Iterator[Sequence[pb.Decision]]:
    """The `last` entries (all, for 0), oldest first, and with `follow` each that is added."""
    request = copy(query)
    if last:
        newest = copy(query)
        newest.newest_first, newest.page_size = True, min(last, _PAGE)
        older = pages(records, newest)
        first = next(older)
        yield list(islice((entry for page in chain([first], older) for entry in page.decisions), last))[::-1]
        request.page_token = first.resume_token
    while follow or not request.page_token:
        for page in pages(records, request):
            yield page.decisions
        request.page_token = page.resume_token
        if follow:
            time.sleep(_FOLLOW_EVERY)


def json_line(message: Message) -> str:
    """Pure ASCII, so that it too is safe in a terminal."""
    fields = MessageToDict(
        message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
    )
    return json.dumps(fields)


def show(console: Console, entries: Sequence[pb.Decision], *, header: bool) -> None:
    """An agent's text is whole, and never starts a line of the terminal as an entry does."""
    if not console.is_terminal:
        rows = [(*_COLUMNS, "WHAT")] * header + [(*_cells(e), " | ".join(_details(e))) for e in entries]
        lines = ("  ".join(map(str.ljust, row, (*_COLUMNS.values(), 0))) for row in rows)
        print(*lines, sep="\n", flush=True)
        return
    # A narrow terminal has the time alone on the left, and the rest stacked beside it.
    apart = len(_COLUMNS) if console.width >= _ROOM_FOR_COLUMNS else 1
    table = Table(box=None, show_header=header, header_style="dim", pad_edge=False, expand=True)
    for name, width in list(_COLUMNS.items())[:apart]:
        table.add_column(name, width=width, overflow="fold")
    table.add_column("WHAT", overflow="fold", ratio=1)
    for entry in entries:
        when, kind, gate, session = _cells(entry)
        cells = [Text(when, "dim"), Text(kind, _STYLES.get(kind, "")), Text(gate), Text(session, "dim")]
        chosen, *notes = _details(entry)
        what = [Text(" · ").join(cells[apart:]), Text(chosen, "bold"), *(Text(n, "dim") for n in notes)]
        table.add_row(*cells[:apart], Text("\n").join(filter(None, what)))
    console.print(table)


def _cells(entry: pb.Decision) -> tuple[str, str, str, str]:
    kind = pb.DecisionKind.Name(entry.kind).removeprefix("DECISION_KIND_").lower()
    return timestamp(entry.recorded_at.seconds), kind, visible(entry.gate), visible(entry.session_id)


def _details(entry: pb.Decision) -> list[str]:
    notes = {"why": entry.why, "by": entry.actor, "comment": entry.comment}
    return [visible(entry.chosen), *(f"{name}: {visible(text)}" for name, text in notes.items() if text)]


def entries_around(records: Records, sessions: Sequence[str]) -> Iterator[pb.Decision]:
    """All entries from these sessions' first second to their last or, with none named, the whole log."""

    def entries(request: pb.ListDecisionsRequest) -> Iterator[pb.Decision]:
        return (entry for page in pages(records, request) for entry in page.decisions)

    span = pb.ListDecisionsRequest()
    if sessions:
        requests = (pb.ListDecisionsRequest(session_id=session) for session in sessions)
        seconds = {entry.recorded_at.seconds for request in requests for entry in entries(request)}
        span.since.FromSeconds(min(seconds, default=0))
        span.until.FromSeconds(max(seconds, default=0) + 1)
    return entries(span)

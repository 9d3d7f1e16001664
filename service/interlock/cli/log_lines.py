"""Decisions as lines for a terminal or a pipe. An agent's text never starts a line, as a decision does."""

import os
import shutil
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from datetime import datetime

import click

from interlock.model.decisions import Decision, DecisionKind
from interlock.present.log_view import DecisionView, decision_views
from interlock.present.pieces import Piece, Style, joined, origin_words

_COLUMNS = {"TIME": 25, "DECISION": 15, "GATE": 24, "PROJECT": 16, "SESSION": 36, "WHAT": 0}
_INDENT = "    "
_LEAST_WIDTH = 20
_TAB_WIDTH = 4
_BRIEF_DETAILS = ("Why", "Decided by", "Comment")
_KIND_COLOURS = {
    DecisionKind.APPROVAL: "green",
    DecisionKind.STANDING_USE: "green",
    DecisionKind.DEPARTURE: "yellow",
    DecisionKind.WATCH: "yellow",
    DecisionKind.DECLINE: "red",
    DecisionKind.DENIAL: "red",
}


def local_time(seconds: float) -> str:
    """Such as `2027-01-31T10:30:00+01:00`."""
    return datetime.fromtimestamp(int(seconds)).astimezone().isoformat()


class LogPrinter:
    """Prints paragraphs to a terminal, and a table to anything else."""

    def __init__(self, is_full: bool) -> None:
        self.count = 0
        self._is_full = is_full

    def show(self, entries: Iterable[Decision]) -> None:
        is_terminal, width = sys.stdout.isatty(), shutil.get_terminal_size().columns
        for decision in decision_views(entries):
            if is_terminal:
                text = _paragraph(decision, width, self._is_full)
                click.echo(text, color=False if os.environ.get("NO_COLOR") else None)
            else:
                if self.count == 0:
                    click.echo(_table_line(_COLUMNS))
                click.echo(_table_row(decision))
            self.count += 1


def _table_row(decision: DecisionView) -> str:
    """The whole of a decision on one line, for `grep`."""
    origin = decision.origin
    notes = [
        f"{detail.label.lower()}: {detail.text}"
        for detail in decision.details
        if detail.label in _BRIEF_DETAILS
    ]
    what = [joined(decision.call), decision.fate, origin_words(origin) if origin.session else "", *notes]
    cells = (
        local_time(decision.recorded_at),
        decision.kind,
        ",".join(decision.gates) or "-",
        origin.project_name or "-",
        origin.session or "-",
        " | ".join(filter(None, what)).replace("\n", "\\n"),
    )
    return _table_line(cells)


def _paragraph(decision: DecisionView, width: int, is_full: bool) -> str:
    """A decision for a terminal. Unless `is_full`, a long call is cut to its line that matters."""
    label = click.style(decision.label, fg=_KIND_COLOURS.get(decision.kind), bold=True)
    lines = [f"{click.style(local_time(decision.recorded_at), dim=True)}  {label}"]
    origin = decision.origin
    notes = [" · ".join(filter(None, [", ".join(decision.gates), decision.fate]))]
    if origin.session:
        notes.append(f"{origin_words(origin)} · session {origin.session}")
    notes += [f"{d.label}: {d.text}" for d in decision.details if is_full or d.label in _BRIEF_DETAILS]
    room = max(_LEAST_WIDTH, width - len(_INDENT))
    blocks = [decision.call if is_full else decision.headline, *([Piece(n, Style.NOTE)] for n in notes if n)]
    for block in blocks:
        lines += [_INDENT + "".join(map(_styled, line)) for line in _wrapped(block, room)]
    return "\n".join(lines)


def _table_line(cells: Iterable[str]) -> str:
    return "  ".join(cell.ljust(width) for cell, width in zip(cells, _COLUMNS.values(), strict=True))


def _styled(piece: Piece) -> str:
    if piece.style is Style.MARKED:
        return click.style(piece.text, fg="red", bold=True, underline=True)
    return click.style(piece.text, dim=True) if piece.style is Style.NOTE else piece.text


def _wrapped(pieces: Iterable[Piece], room: int) -> Iterator[list[Piece]]:
    """Lines of at most `room` columns. Left to the terminal, a wrapped line would start at the margin."""
    line: list[Piece] = []
    used = 0
    for piece in pieces:
        text = ""
        for char in piece.text.replace("\t", " " * _TAB_WIDTH):
            columns = 2 if unicodedata.east_asian_width(char) in ("W", "F") else 1
            if char == "\n" or used + columns > room:
                yield [*line, Piece(text, piece.style)]
                line, text, used = [], "", 0
            if char != "\n":
                text += char
                used += columns
        line.append(Piece(text, piece.style))
    yield line

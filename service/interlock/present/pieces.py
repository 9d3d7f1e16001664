"""The parts that cards and log views share. Every text in them is safe to look at."""

import re
from collections.abc import Iterable, Sequence
from enum import StrEnum

import msgspec

from interlock.model.text import Span
from interlock.model.visible import visible, visible_code

_HEADLINE_CHARACTERS = 160
_CHARACTERS_BEFORE_MARK = 20
"""How much of a headline may come before its marked words, which must be in view on a phone."""


class View(msgspec.Struct, frozen=True, rename="camel"):
    """Something to show. The inbox's page is sent these as JSON."""


class Style(StrEnum):
    PLAIN = ""
    MARKED = "marked"
    """The words that raise a gate."""
    ADDED = "added"
    REMOVED = "removed"
    NOTE = "note"
    """Not part of the call."""


class Piece(View, frozen=True):
    text: str
    style: Style = Style.PLAIN


class Detail(View, frozen=True):
    label: str
    text: str


class Origin(View, frozen=True):
    """Who asks, and where. What was not reported is empty."""

    agent: str
    project: str
    project_name: str
    branch: str
    requester: str
    session: str
    session_id: str
    """The raw id, which is for links and is never shown."""


def origin(
    *, session_id: str, project: str, agent: str = "", branch: str = "", requester: str = ""
) -> Origin:
    name = re.split(r"[/\\]", project.rstrip("/\\"))[-1] or project
    return Origin(
        agent=visible(agent),
        project=visible(project),
        project_name=visible(name),
        branch=visible(branch),
        requester=visible(requester),
        session=visible(session_id),
        session_id=session_id,
    )


def origin_words(who: Origin) -> str:
    """Such as `claude in shop on main for ci`."""
    parts = {"in": who.project_name, "on": who.branch, "for": who.requester}
    return " ".join([who.agent or "An agent", *(f"{word} {name}" for word, name in parts.items() if name)])


def details(texts: dict[str, str]) -> list[Detail]:
    """Labelled texts, leaving out the empty ones."""
    return [Detail(label, text) for label, text in texts.items() if text]


def marked(call: str, spans: Iterable[Span]) -> list[Piece]:
    """A call's text, cut where its spans begin and end."""
    pieces, done = [], 0
    for start, end in sorted(spans):
        if end > max(start, done):
            pieces.append(Piece(visible_code(call[done:start])))
            pieces.append(Piece(visible_code(call[max(start, done) : end]), Style.MARKED))
            done = end
    pieces.append(Piece(visible_code(call[done:])))
    return [piece for piece in pieces if piece.text]


def headline(call: Sequence[Piece]) -> list[Piece]:
    """One line that stands for a call: the line with its first marked words, or else its first line."""
    first_mark = next((place for place, piece in enumerate(call) if piece.style is Style.MARKED), 0)
    lead = joined(call[:first_mark]).rpartition("\n")[2].lstrip()
    if len(lead) > _CHARACTERS_BEFORE_MARK:
        ending = lead[-_CHARACTERS_BEFORE_MARK:]
        lead = "… " + (ending.partition(" ")[2] or ending)
    line, room = [Piece(lead)], _HEADLINE_CHARACTERS
    for piece in call[first_mark:]:
        text, line_break, _ = piece.text.partition("\n")
        if len(text) > room:
            line += [Piece(text[:room], piece.style), Piece("…", Style.NOTE)]
            break
        line.append(Piece(text, piece.style))
        room -= len(text)
        if line_break:
            break
    if other_lines := joined(call).count("\n"):
        line.append(Piece(f" (+{counted(other_lines, 'line')})", Style.NOTE))
    return [piece for piece in line if piece.text]


def joined(pieces: Iterable[Piece]) -> str:
    return "".join(piece.text for piece in pieces)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"

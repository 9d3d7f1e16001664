"""A card as labelled rows, for the surfaces that show only text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from interlock.present.cards import Card, Evidence, GateNote
from interlock.present.pieces import Piece, joined, origin_words

MOST_ITEMS_IN_BRIEF = 5
"""How many files or commits a dialog or a message lists."""
STOPPED_WAITING = "The agent is not waiting now. It must try again to get your answer."


@dataclass(frozen=True, slots=True)
class Row:
    label: str
    """It holds nothing that an agent wrote."""
    pieces: Sequence[Piece]

    @property
    def text(self) -> str:
        """It may have several lines."""
        return joined(self.pieces).removesuffix("\n")


def summons(card: Card) -> str:
    """A title that holds nothing which an agent wrote."""
    return "Interlock needs your answer" if card.subject.question else "Interlock needs your approval"


def rows(card: Card, most_items: int | None = None) -> list[Row]:
    """`most_items` limits how many files or commits each line of evidence lists."""
    subject = card.subject
    all_rows = [
        _row("From", [origin_words(card.origin)]),
        _row("Question", [subject.question]),
        Row("Call" if subject.tool else "Command", subject.command),
        _row("Tool", [subject.tool]),
        *(_row("Argument", [f"{argument.label}: {argument.text}"]) for argument in subject.arguments),
        Row("Change", subject.diff),
        *(_row("Gate", _gate_lines(gate)) for gate in subject.gates),
        *(_row("At stake", _evidence_lines(evidence, most_items)) for evidence in subject.evidence),
        _row("The agent's reason", [card.reason]),
        _row("Folder", [subject.folder]),
        _row("Session", [card.origin.session]),
        _row("Approvals", [card.approvals]),
    ]
    return [row for row in all_rows if row.text]


def _row(label: str, lines: Iterable[str]) -> Row:
    return Row(label, [Piece("\n".join(lines))])


def _gate_lines(gate: GateNote) -> list[str]:
    return [
        f"{gate.name}: {gate.default}",
        *gate.reasons,
        *(f"{script.label}: {script.text}" for script in gate.script_lines),
        *(f"Safer: {alternative}" for alternative in gate.alternatives),
        *(f"Tier set by {layer}" for layer in gate.layers),
    ]


def _evidence_lines(evidence: Evidence, most_items: int | None) -> list[str]:
    listed = evidence.items[:most_items]
    lines = [evidence.heading, *(f"· {item}" for item in listed)]
    if len(listed) < len(evidence.items):
        lines.append("· and more, which the inbox lists")
    return lines

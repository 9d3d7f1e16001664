"""A card in the terminal, and what a typed word means as its answer."""

import time
from typing import NamedTuple

from rich.console import RenderableType
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from interlock.model.grants import ApprovalScope
from interlock.model.prompts import APPROVE, DECLINE, OptionKind
from interlock.present import card_text
from interlock.present.cards import Card
from interlock.present.pieces import Style

_APPROVAL_WORDS = {
    "y": APPROVE,
    "yes": APPROVE,
    APPROVE: APPROVE,
    "n": DECLINE,
    "no": DECLINE,
    DECLINE: DECLINE,
}
_PIECE_STYLES = {
    Style.MARKED: "bold underline red",
    Style.ADDED: "green",
    Style.REMOVED: "red",
    Style.NOTE: "dim",
}
_ROW_STYLES = {"From": "bold", "Question": "bold", "At stake": "yellow"}
_OPTION_STYLES = {OptionKind.PRIMARY: "bold green", OptionKind.CANCEL: "dim"}
_MOST_ITEMS = 50
"""More files than this would scroll the command out of sight."""


class Answer(NamedTuple):
    choice: str
    scope: ApprovalScope | None = None


def panel(card: Card) -> RenderableType:
    """All that an agent wrote stays inside the right-hand column."""
    table = Table.grid(padding=(0, 2))
    table.add_column(style="dim", no_wrap=True)
    table.add_column(overflow="fold")
    for row in card_text.rows(card, _MOST_ITEMS):
        text = Text.assemble(*((piece.text, _PIECE_STYLES.get(piece.style, "")) for piece in row.pieces))
        text.remove_suffix("\n")
        table.add_row(row.label, text, style=_ROW_STYLES.get(row.label))
    if card.subject.question:
        for number, option in enumerate(card.subject.choices, 1):
            table.add_row(str(number), Text(option.label, _OPTION_STYLES.get(option.kind, "")))
    for offer in card.subject.offers:
        table.add_row(f"`{offer.scope}`", Text(f"{offer.label}: {offer.covers}"))
    minutes, seconds = divmod(max(0, int(card.deadline - time.time())), 60)
    table.add_row("Time left", f"{minutes} min {seconds} s")
    if not card.agent_is_waiting:
        table.add_row("Note", card_text.STOPPED_WAITING)
    border = "cyan" if card.subject.question else "yellow"
    return Panel(
        table, title=Text(f"{card.subject.title}: {card.id}"), title_align="left", border_style=border
    )


def question(card: Card) -> str:
    if card.subject.question:
        numbers = ", ".join(str(number + 1) for number in range(len(card.subject.choices)))
        ask = f"Choose {numbers}"
    else:
        ask = "Approve once? y or n"
    wider = " or ".join(f"`{offer.scope}`" for offer in card.subject.offers)
    for_longer = f" {wider} for longer," if wider else ""
    return f"{ask} (add `: comment` for the agent),{for_longer} or s to skip: "


def answer_in(card: Card, word: str) -> Answer | None:
    """The answer that `word` names, if any. There is no default."""
    subject = card.subject
    if subject.question:
        by_id = {option.id: option.id for option in subject.choices}
        by_number = {str(number): option.id for number, option in enumerate(subject.choices, 1)}
        choice = (by_id | by_number).get(word)
        return Answer(choice) if choice else None
    for offer in subject.offers:
        if word.lower() == offer.scope:
            return Answer(APPROVE, offer.scope)
    choice = _APPROVAL_WORDS.get(word.lower())
    return Answer(choice) if choice else None


def outcome(card: Card) -> str:
    """One line on what has become of a prompt. One that needs more approvers is still pending."""
    if not card.outcome:
        return f"{card.id}: {card.approvals}"
    by = f" by {card.reviewer}" if card.reviewer else ""
    return f"{card.id}: {card.state.replace('_', ' ')}{by}{_reach(card)}"


def _reach(card: Card) -> str:
    return f", for this {card.scope}" if card.scope in (ApprovalScope.SESSION, ApprovalScope.PROJECT) else ""

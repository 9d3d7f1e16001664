"""The decision log as a person reads it, in the inbox or the terminal."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from interlock.model.decisions import SAME_DECISION, Decision, DecisionKind
from interlock.model.gates import Tier
from interlock.model.grants import GrantState, Scope
from interlock.model.visible import visible, visible_prose
from interlock.present.pieces import Detail, Origin, Piece, View, details, headline, marked, origin

KIND_LABELS = {
    DecisionKind.APPROVAL: "Approved",
    DecisionKind.DECLINE: "Declined",
    DecisionKind.DENIAL: "Denied",
    DecisionKind.DEPARTURE: "Departure",
    DecisionKind.QUESTION: "Answered",
    DecisionKind.TIMEOUT: "Timed out",
    DecisionKind.WITHDRAWAL: "Withdrawn",
    DecisionKind.REVOCATION: "Revoked",
    DecisionKind.CLOSURE: "Closed",
    DecisionKind.ENDORSEMENT: "Part approved",
    DecisionKind.STANDING_USE: "Standing use",
    DecisionKind.CLEARANCE: "Nothing to lose",
    DecisionKind.EXCEPTION: "Exception",
    DecisionKind.WATCH: "Watched",
    DecisionKind.POLICY_CHANGE: "Policy change",
    DecisionKind.UNDO: "Undo",
}

_FATES = {
    GrantState.OPEN: "not used yet",
    GrantState.USED: "used",
    GrantState.LAPSED: "lapsed unused",
    GrantState.REVOKED: "revoked",
    GrantState.ENDED: "ended",
}
_WIDER_FATES = _FATES | {GrantState.OPEN: "in force", GrantState.LAPSED: "lapsed"}
_WITHOUT_WATCH_MODE = {
    Tier.DENY: "would have been denied",
    Tier.HARD: "would have needed approval",
    Tier.SOFT: "would have needed a departure",
}
_GRANTS = (DecisionKind.APPROVAL, DecisionKind.DEPARTURE)
_IN_THE_AGENTS_WORDS = (DecisionKind.DEPARTURE, DecisionKind.CLOSURE)

decision_key = attrgetter(*SAME_DECISION)
"""What the entries of one decision have in common."""


class DecisionView(View, frozen=True, kw_only=True):
    """One decision, however many gates it concerns."""

    id: str
    recorded_at: float
    kind: DecisionKind
    label: str
    fate: str
    """What came of it: whether an approval was used, or the answer to a question."""
    origin: Origin
    headline: list[Piece]
    call: list[Piece]
    is_code: bool
    gates: list[str]
    details: list[Detail]


def decision_views(entries: Iterable[Decision]) -> Iterator[DecisionView]:
    """The log has an entry for each gate of a decision. This joins them, in either order of the log."""
    for _, parts in groupby(entries, decision_key):
        yield decision_view(sorted(parts, key=attrgetter("position")))


def decision_view(parts: Sequence[Decision]) -> DecisionView:
    first = parts[0]
    is_code = bool(first.gate) and first.kind not in _IN_THE_AGENTS_WORDS
    if is_code:
        call = marked(first.chosen, (span for part in parts for span in part.spans))
    else:
        call = [Piece(visible_prose(first.chosen))]
    return DecisionView(
        id=str(first.position),
        recorded_at=first.recorded_at,
        kind=first.kind,
        label=KIND_LABELS[first.kind],
        fate=_fate(parts),
        origin=origin(
            session_id=first.session_id, project=first.project, agent=first.agent, requester=first.requester
        ),
        headline=headline(call),
        call=call,
        is_code=is_code,
        gates=[visible(part.gate) for part in parts if part.gate],
        details=_details(parts),
    )


def _fate(parts: Sequence[Decision]) -> str:
    first = parts[0]
    if first.answer:
        return f"chose “{visible_prose(first.answer, keep='')}”"
    if first.kind is DecisionKind.WATCH:
        tiers = {part.tier for part in parts}
        return next((words for tier, words in _WITHOUT_WATCH_MODE.items() if tier in tiers), "")
    if first.grant_state is None or first.kind not in _GRANTS:
        return ""
    if first.scope is Scope.ONCE:
        return _FATES[first.grant_state]
    return f"for the {first.scope}, {_WIDER_FATES[first.grant_state]}"


def _details(parts: Sequence[Decision]) -> list[Detail]:
    first = parts[0]
    defaults = (f"{part.default} ({part.tier})" for part in parts if part.gate)
    costs = dict.fromkeys(part.cost_if_wrong for part in parts if part.cost_if_wrong)
    return details(
        {
            "Default": "\n".join(map(visible, defaults)),
            "Why": visible_prose(first.why),
            "Cost if wrong": "\n".join(map(visible_prose, costs)),
            "Scope": visible(f"{first.scope} {first.slice}".strip()) if first.kind in _GRANTS else "",
            "Revisit when": visible_prose(first.revisit_when),
            "Decided by": "the policy" if first.kind is DecisionKind.DENIAL else visible(first.actor),
            "Comment": visible_prose(first.comment),
            "Folder": visible(first.cwd) if first.cwd != first.project else "",
            "Id": visible(first.subject_id),
        }
    )

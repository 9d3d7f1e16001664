"""Sessions, and the approvals and departures that are in force, as a reviewer sees them."""

from collections.abc import Sequence

from interlock.model.decisions import Decision
from interlock.model.grants import StandingApproval
from interlock.model.prompts import ApprovalQuestion, Prompt
from interlock.model.sessions import JevStatus, Phase
from interlock.model.visible import visible, visible_prose
from interlock.present.cards import call_pieces, card
from interlock.present.log_view import decision_view
from interlock.present.pieces import Detail, Origin, Piece, View, counted, details, origin
from interlock.present.sessions import SessionView


class GrantView(View, frozen=True, kw_only=True):
    id: str
    kind: str
    """`approval` or `departure`."""
    title: str
    origin: Origin
    call: Sequence[Piece] = ()
    """The one call that an approval for one use is for."""
    covers: str = ""
    """What a standing approval covers, in words."""
    details: list[Detail]
    expires_at: float | None


class SessionSummary(View, frozen=True, kw_only=True):
    id: str
    origin: Origin
    last_active_at: float
    last_push_at: float | None
    details: list[Detail]
    """Only what the agent has reported."""
    grants: list[GrantView]


def session_summary(view: SessionView, standing: list[StandingApproval]) -> SessionSummary:
    session = view.session
    reported = {
        "Phase": "" if session.phase is Phase.IDLE else session.phase,
        "Sizing": session.sizing or "",
        "Slice": visible(session.active_slice),
        "Jev": "" if session.jev_status is JevStatus.UNKNOWN else session.jev_status,
    }
    return SessionSummary(
        id=session.id,
        origin=origin(
            session_id=session.id,
            project=session.project,
            agent=session.agent,
            branch=session.branch,
            requester=session.owner,
        ),
        last_active_at=session.last_active_at,
        last_push_at=session.last_push_at,
        details=details(reported),
        grants=[
            *map(_unused_approval, view.unused_approvals),
            *map(standing_approval, standing),
            *map(_departure, view.open_departures),
        ],
    )


def standing_approval(approval: StandingApproval) -> GrantView:
    texts = {
        "Approved by": visible(approval.reviewer),
        "Used": counted(approval.uses, "time"),
    }
    return GrantView(
        id=approval.prompt_id,
        kind="approval",
        title=f"Standing approval for the {approval.scope}",
        origin=origin(
            session_id=approval.session_id,
            project=approval.project,
            agent=approval.agent,
            requester=approval.requester,
        ),
        covers=visible(approval.covers),
        details=details(texts),
        expires_at=approval.expires_at,
    )


def _unused_approval(prompt: Prompt) -> GrantView:
    shown = card(prompt)
    return GrantView(
        id=prompt.id,
        kind="approval",
        title="Unused approval",
        origin=shown.origin,
        call=call_pieces(prompt.question) if isinstance(prompt.question, ApprovalQuestion) else [],
        details=details({"Approved by": shown.reviewer, "Folder": shown.subject.folder}),
        expires_at=prompt.expires_at,
    )


def _departure(entry: Decision) -> GrantView:
    shown = decision_view([entry])
    return GrantView(
        id=entry.subject_id,
        kind="departure",
        title="Open departure",
        origin=shown.origin,
        details=[
            Detail("Gate", visible(entry.gate)),
            Detail("Chosen", visible_prose(entry.chosen)),
            *shown.details,
        ],
        expires_at=None,
    )

"""A session's state, and the three ways to word it."""

from dataclasses import dataclass

from interlock.model.decisions import Decision, Scope
from interlock.model.prompts import Prompt
from interlock.model.sessions import Phase, Session
from interlock.model.visible import abridged, visible
from interlock.present.markdown import timestamp

MAX_TAIL_LINES = 25


_REMINDER = "Record a departure before you act against a soft default. A hard gate needs the user's approval."


@dataclass(frozen=True, slots=True)
class SessionView:
    """A session with all that is open in it. Its three texts are safe to print."""

    session: Session
    open_departures: list[Decision]
    unused_approvals: list[Prompt]

    @property
    def status_line(self) -> str:
        session, count = self.session, len(self.open_departures)
        parts = (
            f"interlock: {session.phase}",
            session.sizing,
            session.active_slice and f"slice {visible(session.active_slice)}",
            count and f"{count} departure{'s' * (count > 1)}",
            f"Jev {session.jev_status}",
        )
        return " · ".join(str(part) for part in parts if part)

    @property
    def status(self) -> str:
        session = self.session
        lines = (
            f"phase: {session.phase}",
            f"sizing: {session.sizing or 'none'}",
            f"slice: {visible(session.active_slice) or 'none'}",
            f"Jev: {session.jev_status}",
            f"last push: {'never' if session.last_push_at is None else timestamp(session.last_push_at)}",
            f"unused approvals: {len(self.unused_approvals)}",
            f"open departures: {len(self.open_departures)}",
            *self._departure_lines(room=100),
        )
        return "\n".join(lines)

    @property
    def context_tail(self) -> str:
        session = self.session
        if session.phase is Phase.IDLE and not self.open_departures:
            return ""
        head = (
            "[interlock]",
            f"phase: {session.phase} · slice: {visible(session.active_slice) or 'none'}",
            f"Jev: {session.jev_status}",
            "Open departures:",
        )
        return "\n".join((*head, *self._departure_lines(room=MAX_TAIL_LINES - len(head) - 1), _REMINDER))

    def _departure_lines(self, room: int) -> list[str]:
        departures = self.open_departures
        shown = departures if len(departures) <= room else departures[: room - 1]
        lines = [visible(f"- {d.gate} — {abridged(d.chosen, 300)} ({_scope(d)})") for d in shown]
        return lines if shown is departures else [*lines, f"- …and {len(departures) - len(shown)} more"]


def _scope(departure: Decision) -> str:
    return f"slice {departure.slice}" if departure.scope is Scope.SLICE else departure.scope

"""When each reviewer was last attached, on any replica. None stands for a notifier."""

from collections.abc import Mapping

import msgspec
from sqlalchemy import Connection, bindparam, delete, select, text

from interlock.model.approvers import Reviewer
from interlock.store.tables import presence
from interlock.store.transaction import Transaction

_SEEN_SINCE = select(presence.c.reviewer).where(presence.c.seen_at > bindparam("since"))
_NOTE = text(
    "INSERT INTO presence (reviewer, seen_at) VALUES (:reviewer, :seen_at) ON CONFLICT (reviewer)"
    " DO UPDATE SET seen_at = excluded.seen_at WHERE presence.seen_at < excluded.seen_at"
)
_decoder = msgspec.json.Decoder(Reviewer | None)


def seen_since(connection: Connection, since: float) -> list[Reviewer | None]:
    return [_decoder.decode(stored) for stored in connection.scalars(_SEEN_SINCE, {"since": since})]


def note(tx: Transaction, seen: Mapping[Reviewer | None, float], kept_seconds: float) -> None:
    """Store when these were seen, and forget what is older than `kept_seconds`, or as far in the future."""
    is_recent = presence.c.seen_at.between(tx.now - kept_seconds, tx.now + kept_seconds)
    tx.write(delete(presence).where(~is_recent))
    rows = [
        {"reviewer": msgspec.json.encode(reviewer).decode(), "seen_at": seen_at}
        for reviewer, seen_at in seen.items()
    ]
    tx.write(_NOTE, rows)

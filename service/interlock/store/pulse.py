"""The one query with which a server learns what other processes, or the clock, have changed."""

import msgspec
from sqlalchemy import Connection, select

from interlock.store import grants, prompts
from interlock.store.tables import head

_PULSE = select(head.c.prompt_version, head.c.token_version, prompts.NEXT_DEADLINE, grants.NEXT_EXPIRY)


class Pulse(msgspec.Struct, frozen=True):
    prompt_version: int
    token_version: int
    next_deadline: float | None
    """When a pending prompt next times out."""
    next_expiry: float | None
    """When an open grant next lapses."""

    def is_due(self, now: float) -> bool:
        return any(time is not None and time <= now for time in (self.next_deadline, self.next_expiry))


def read(connection: Connection) -> Pulse:
    return Pulse(*connection.execute(_PULSE).one())

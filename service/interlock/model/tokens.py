"""Named credentials, and the roles that they give. Only a token's hash is kept."""

from enum import StrEnum

import msgspec


class Role(StrEnum):
    AGENT = "agent"
    REVIEWER = "reviewer"
    AUDITOR = "auditor"
    """Reads what a reviewer can, and changes nothing."""


class Token(msgspec.Struct, frozen=True):
    digest: str
    name: str
    role: Role
    created_at: float
    revoked_at: float | None = None
    """Once a token has expired, this is set to `expires_at`, so that no change of the clock revives it."""
    expires_at: float | None = None
    groups: tuple[str, ...] = ()
    owner: str = ""
    """The person whom it belongs to."""

    def is_live(self, now: float) -> bool:
        return self.revoked_at is None and (self.expires_at is None or now < self.expires_at)

"""Whether a resumed session answers at once or by a later follow-up."""

from dataclasses import dataclass
from enum import StrEnum


class Origin(StrEnum):
    PI_SESSION = "pi_session"
    EXTERNAL_MCP = "external_mcp"
    META_SESSION = "meta_session"


class ResumeMode(StrEnum):
    SYNC = "sync"
    ASYNC = "async"


class Rejection(StrEnum):
    NOT_ASYNC_CAPABLE = "not_async_capable"
    CWD_IS_SYNC_ONLY = "cwd_is_sync_only"


_REASONS = {
    Rejection.NOT_ASYNC_CAPABLE: (
        "an async resume needs a replyable pi-session caller, since only that has a control socket"
        " for the follow-up; ask for sync, or leave the mode unset"
    ),
    Rejection.CWD_IS_SYNC_ONLY: (
        "a cwd override is sync-only, since an async resume runs in the session's saved folder;"
        " drop cwd, or ask for sync"
    ),
}


@dataclass(frozen=True, slots=True)
class Resolution:
    mode: ResumeMode
    rejection: Rejection | None = None

    @property
    def reason(self) -> str:
        return _REASONS[self.rejection] if self.rejection else ""


def resolve_resume_mode(
    replyable: bool, origin: Origin | None, asked: ResumeMode | None, cwd: str
) -> Resolution:
    can_be_async = replyable and origin is Origin.PI_SESSION
    mode = asked or (ResumeMode.ASYNC if can_be_async else ResumeMode.SYNC)
    if mode is ResumeMode.SYNC:
        return Resolution(mode)
    if not can_be_async:
        return Resolution(mode, Rejection.NOT_ASYNC_CAPABLE)
    return Resolution(mode, Rejection.CWD_IS_SYNC_ONLY if cwd else None)

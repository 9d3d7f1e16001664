"""The one error that callers are shown. Any other exception is a fault in the service."""

from enum import Enum, auto


class Reason(Enum):
    """The names are those of `ErrorReason` in the API."""

    INVALID_FIELD = auto()
    UNKNOWN_GATE = auto()
    WRONG_TIER = auto()
    INVALID_CHOICE = auto()
    NO_ACTIVE_SLICE = auto()
    ALREADY_ENDED = auto()
    ID_REUSED = auto()
    NOT_FOUND = auto()
    BAD_CREDENTIAL = auto()
    WRONG_ROLE = auto()
    NOT_YOUR_SESSION = auto()
    COMMAND_DENIED = auto()
    LIMIT_REACHED = auto()
    STORE_UNAVAILABLE = auto()
    SHUTTING_DOWN = auto()
    INTERNAL = auto()
    NOT_AN_APPROVER = auto()
    ALREADY_APPROVED = auto()


class InterlockError(Exception):
    """A refusal whose message is safe to show and says what to do."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason

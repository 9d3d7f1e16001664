"""The one table from a refusal to an HTTP status. No other exception's text reaches a client."""

import logging
from http import HTTPStatus

from interlock.model.errors import InterlockError, Reason

_STATUSES = {
    Reason.BAD_CREDENTIAL: HTTPStatus.UNAUTHORIZED,
    Reason.WRONG_ROLE: HTTPStatus.FORBIDDEN,
    Reason.NOT_YOUR_SESSION: HTTPStatus.FORBIDDEN,
    Reason.NOT_AN_APPROVER: HTTPStatus.FORBIDDEN,
    Reason.COMMAND_DENIED: HTTPStatus.FORBIDDEN,
    Reason.NOT_FOUND: HTTPStatus.NOT_FOUND,
    Reason.ALREADY_ENDED: HTTPStatus.CONFLICT,
    Reason.ALREADY_APPROVED: HTTPStatus.CONFLICT,
    Reason.ID_REUSED: HTTPStatus.CONFLICT,
    Reason.LIMIT_REACHED: HTTPStatus.TOO_MANY_REQUESTS,
    Reason.INTERNAL: HTTPStatus.INTERNAL_SERVER_ERROR,
    Reason.STORE_UNAVAILABLE: HTTPStatus.SERVICE_UNAVAILABLE,
    Reason.SHUTTING_DOWN: HTTPStatus.SERVICE_UNAVAILABLE,
}

log = logging.getLogger(__name__)


def as_refusal(error: Exception, path: str) -> InterlockError:
    """The error that the caller of `path` is shown. A fault in the service is logged and not shown."""
    if isinstance(error, InterlockError):
        return error
    log.error("request failed", extra={"path": path}, exc_info=error)
    return InterlockError(Reason.INTERNAL, "the service met a fault; its log has the cause")


def status_of(error: InterlockError) -> HTTPStatus:
    """A reason that the table lacks is a mistake in the request."""
    return _STATUSES.get(error.reason, HTTPStatus.BAD_REQUEST)


def is_temporary(error: InterlockError) -> bool:
    """Whether the same request may succeed if it is sent again soon."""
    return status_of(error) is HTTPStatus.SERVICE_UNAVAILABLE

"""The one table from a refusal to a status code. No other exception's text reaches a client."""

import logging
from typing import Any, NoReturn

import grpc
from google.rpc import error_details_pb2, status_pb2
from grpc import StatusCode

from interlock.app.metrics import Metrics
from interlock.model.errors import InterlockError, Reason
from interlock_client.v1 import errors_pb2, policy_pb2

_CODES = {
    Reason.INVALID_FIELD: StatusCode.INVALID_ARGUMENT,
    Reason.UNKNOWN_GATE: StatusCode.INVALID_ARGUMENT,
    Reason.WRONG_TIER: StatusCode.INVALID_ARGUMENT,
    Reason.INVALID_CHOICE: StatusCode.INVALID_ARGUMENT,
    Reason.NO_ACTIVE_SLICE: StatusCode.FAILED_PRECONDITION,
    Reason.ALREADY_ENDED: StatusCode.FAILED_PRECONDITION,
    Reason.ID_REUSED: StatusCode.ALREADY_EXISTS,
    Reason.NOT_FOUND: StatusCode.NOT_FOUND,
    Reason.BAD_CREDENTIAL: StatusCode.UNAUTHENTICATED,
    Reason.WRONG_ROLE: StatusCode.PERMISSION_DENIED,
    Reason.NOT_YOUR_SESSION: StatusCode.PERMISSION_DENIED,
    Reason.COMMAND_DENIED: StatusCode.PERMISSION_DENIED,
    Reason.NOT_AN_APPROVER: StatusCode.PERMISSION_DENIED,
    Reason.ALREADY_APPROVED: StatusCode.FAILED_PRECONDITION,
    Reason.LIMIT_REACHED: StatusCode.RESOURCE_EXHAUSTED,
    Reason.STORE_UNAVAILABLE: StatusCode.UNAVAILABLE,
    Reason.SHUTTING_DOWN: StatusCode.UNAVAILABLE,
    Reason.INTERNAL: StatusCode.INTERNAL,
}
# The message travels twice, once percent-encoded, and metadata may fail above 8 KiB.
_MOST_MESSAGE_BYTES = 1_700

log = logging.getLogger(__name__)


def item_error(error: InterlockError) -> policy_pb2.ItemError:
    """The error of one item in a batch."""
    reason = errors_pb2.ErrorReason.Value(f"ERROR_REASON_{error.reason.name}")
    return policy_pb2.ItemError(code=_CODES[error.reason].value[0], reason=reason, message=str(error))


async def abort(
    context: grpc.aio.ServicerContext[Any, Any], metrics: Metrics, method: str, error: Exception
) -> NoReturn:
    if not isinstance(error, InterlockError):
        log.error("call failed", extra={"method": method}, exc_info=error)
        error = InterlockError(Reason.INTERNAL, "the service met a fault; its log has the cause")
    metrics.errors.labels(method, error.reason.name).inc()
    code = _CODES[error.reason]
    message = str(error).encode()[:_MOST_MESSAGE_BYTES].decode(errors="ignore")
    status = status_pb2.Status(code=code.value[0], message=message)
    status.details.add().Pack(error_details_pb2.ErrorInfo(domain="interlock", reason=error.reason.name))
    await context.abort(code, message, (("grpc-status-details-bin", status.SerializeToString()),))

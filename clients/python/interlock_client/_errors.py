"""The errors that a client raises."""

from typing import Any

import grpc
from google.rpc import error_details_pb2, status_pb2

from interlock_client.v1.policy_pb2 import AuthorizeToolResponse


class InterlockError(Exception):
    """A call gave no result. This never means allowed.

    `reason` is a name from `ErrorReason` without its prefix, such as `UNKNOWN_GATE`.
    It is empty when the error did not come from the service.
    """

    def __init__(self, code: grpc.StatusCode, reason: str, message: str) -> None:
        super().__init__(code, reason, message)
        self.code = code
        self.reason = reason
        self.message = message

    def __str__(self) -> str:
        return self.message


class RefusedError(InterlockError):
    """A guarded function did not run, because Interlock did not allow it. The message is for the model."""

    def __init__(self, decision: AuthorizeToolResponse) -> None:
        super().__init__(grpc.StatusCode.PERMISSION_DENIED, "", decision.reason)
        self.decision = decision

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.decision,)


def no_decision(error: InterlockError) -> str:
    """What an adapter tells the model."""
    return f"Interlock gave no decision, so the tool was not run: {error}"


def from_rpc(error: Any) -> InterlockError:
    """Translate a failed call of either `grpc` or `grpc.aio`, which share methods but no type."""
    info = error_details_pb2.ErrorInfo()
    reason = ""
    for key, value in error.trailing_metadata() or ():
        if key == "grpc-status-details-bin":
            for detail in status_pb2.Status.FromString(value).details:
                if detail.Unpack(info) and info.domain == "interlock":
                    reason = info.reason
    return InterlockError(error.code(), reason, error.details() or error.code().name)


def broken_stream(message: str) -> InterlockError:
    return InterlockError(grpc.StatusCode.UNAVAILABLE, "", message)


def no_result() -> InterlockError:
    return broken_stream("the stream ended with no result")


def bad_input(message: str) -> InterlockError:
    return InterlockError(grpc.StatusCode.INVALID_ARGUMENT, "", message)

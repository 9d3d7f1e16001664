"""The commands and tool calls in the API's messages, as the service's requests."""

from typing import Any

from google.protobuf.struct_pb2 import Struct, Value

from interlock.app.credentials import Principal
from interlock.app.requests import MAX_TOOL_INPUT_BYTES
from interlock.model import fields
from interlock.model.requests import Action, Command, Dialect, Request, ToolCall
from interlock.rpc.messages import DIALECTS
from interlock_client.v1 import policy_pb2 as pb

CommandMessage = pb.ClassifyCommandRequest | pb.AuthorizeCommandRequest | pb.RequestApprovalRequest
ToolMessage = pb.ClassifyToolRequest | pb.AuthorizeToolRequest | pb.RequestApprovalRequest

_LARGEST_EXACT_INTEGER = 2**53


def command_request(message: CommandMessage, agent: Principal) -> Request:
    return _request(Command(message.command, _dialect(message.dialect)), message, agent)


def tool_request(message: ToolMessage, agent: Principal) -> Request:
    if message.input.ByteSize() > MAX_TOOL_INPUT_BYTES:
        raise fields.invalid("`input` is over 32 MiB; shorten it")
    return _request(
        ToolCall(message.tool, _json_object(message.input), _dialect(message.dialect)), message, agent
    )


def _request(action: Action, message: CommandMessage | ToolMessage, agent: Principal) -> Request:
    return Request(
        action,
        message.cwd,
        message.project,
        message.home,
        message.agent,
        message.description,
        agent.name,
        agent.groups,
    )


def _dialect(number: int) -> Dialect | None:
    return DIALECTS.member("dialect", number) if number else None


def _json_object(struct: Struct) -> dict[str, Any]:
    """A map has no order on the wire, so the names are sorted."""
    values = struct.fields
    return {name: _json_value(values[name]) for name in sorted(values)}


def _json_value(value: Value) -> Any:
    match value.WhichOneof("kind"):
        case "string_value":
            return value.string_value
        case "number_value":
            # The wire has only doubles, and the same call from a hook would hold an integer.
            number = value.number_value
            is_integer = number.is_integer() and abs(number) <= _LARGEST_EXACT_INTEGER
            return int(number) if is_integer else number
        case "bool_value":
            return value.bool_value
        case "struct_value":
            return _json_object(value.struct_value)
        case "list_value":
            return [_json_value(item) for item in value.list_value.values]
    return None

"""The calls of `PolicyService` that classify."""

from interlock.app.classifier import Result
from interlock.app.credentials import Principal
from interlock.app.service import Interlock
from interlock.model import fields
from interlock.model.errors import InterlockError
from interlock.model.evaluation import ORDINARY, Evaluation
from interlock.model.requests import Command, Request
from interlock.rpc import messages
from interlock.rpc.errors import item_error
from interlock.rpc.requests import command_request, tool_request
from interlock.rpc.routing import Reply
from interlock_client.v1 import policy_pb2 as pb

MAX_BATCH = 100_000


def _batch_entry(result: Result, is_command: bool) -> bytes:
    """A batch's reply with this one result. Serialized messages are merged by joining them."""
    entry = pb.BatchResult()
    if result is None:
        entry.deferred = True
    elif isinstance(result, InterlockError):
        entry.error.CopyFrom(item_error(result))
    else:
        (entry.command if is_command else entry.tool).MergeFromString(_classification(result))
    return pb.ClassifyBatchResponse(results=[entry]).SerializeToString()


def _commands_entry(evaluation: Evaluation) -> bytes:
    return pb.ClassifyCommandsResponse(responses=[messages.classification(evaluation)]).SerializeToString()


def _classification(evaluation: Evaluation) -> bytes:
    """The replies for a command and for a tool call have the same fields, and so the same bytes."""
    return messages.classification(evaluation).SerializeToString()


_ORDINARY = _classification(ORDINARY)
_ORDINARY_COMMANDS_ENTRY = _commands_entry(ORDINARY)
_ORDINARY_BATCH_ENTRIES = {is_command: _batch_entry(ORDINARY, is_command) for is_command in (True, False)}


class ClassifyHandlers:
    _service: Interlock

    async def classify_command(self, agent: Principal, message: pb.ClassifyCommandRequest) -> Reply:
        evaluation = await self._service.classifier.classify(command_request(message, agent))
        return _classification(evaluation) if evaluation.findings else _ORDINARY

    async def classify_tool(self, agent: Principal, message: pb.ClassifyToolRequest) -> Reply:
        evaluation = await self._service.classifier.classify(tool_request(message, agent))
        return _classification(evaluation) if evaluation.findings else _ORDINARY

    async def classify_commands(self, agent: Principal, message: pb.ClassifyCommandsRequest) -> Reply:
        if len(message.requests) > MAX_BATCH:
            raise fields.invalid(f"`requests` has over {MAX_BATCH:,} commands; send smaller batches")
        requests = [command_request(each, agent) for each in message.requests]
        entries = []
        for place, result in enumerate(await self._service.classifier.classify_all(requests)):
            if not isinstance(result, Evaluation):
                raise fields.invalid(f"in `requests[{place}]`, {result}")
            entries.append(_commands_entry(result) if result.findings else _ORDINARY_COMMANDS_ENTRY)
        return b"".join(entries)

    async def classify_batch(self, agent: Principal, message: pb.ClassifyBatchRequest) -> Reply:
        if len(message.items) > MAX_BATCH:
            raise fields.invalid(f"`items` has over {MAX_BATCH:,} entries; send smaller batches")
        items = [_batch_request(item, agent) for item in message.items]
        requests = [item for item in items if isinstance(item, Request)]
        results = iter(await self._service.classifier.classify_all(requests, defer_slow=message.defer_slow))
        entries = []
        for item in items:
            result = next(results) if isinstance(item, Request) else item
            is_command = isinstance(item, Request) and isinstance(item.action, Command)
            is_ordinary = result is ORDINARY
            entries.append(
                _ORDINARY_BATCH_ENTRIES[is_command] if is_ordinary else _batch_entry(result, is_command)
            )
        return b"".join(entries)


def _batch_request(item: pb.BatchItem, agent: Principal) -> Request | InterlockError:
    try:
        if item.HasField("command"):
            return command_request(item.command, agent)
        if item.HasField("tool"):
            return tool_request(item.tool, agent)
    except InterlockError as error:
        return error
    return fields.invalid("the item is empty; set `command` or `tool`")

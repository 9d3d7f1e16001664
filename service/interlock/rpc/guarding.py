"""The calls of `PolicyService` that authorize a command or a tool call, or ask for it ahead of time."""

import time
from contextlib import aclosing

from interlock.app.credentials import Principal
from interlock.app.guard import UNGATED, Authorization, AuthorizationRequest
from interlock.app.service import Interlock
from interlock.model import fields
from interlock.model.prompts import MAX_FINDINGS
from interlock.model.requests import Request
from interlock.rpc import messages
from interlock.rpc.requests import command_request, tool_request
from interlock.rpc.routing import Reply, Send
from interlock.rpc.scalars import seconds
from interlock_client.v1 import policy_pb2 as pb

_Message = pb.AuthorizeCommandRequest | pb.AuthorizeToolRequest | pb.RequestApprovalRequest


def _serialized(update: Authorization) -> bytes:
    """The replies for a command and for a tool call have the same fields, and so the same bytes."""
    reply = pb.AuthorizeCommandResponse(
        allowed=update.allowed,
        reason=update.reason,
        verdict=messages.VERDICTS.number[update.evaluation.verdict],
        findings=map(messages.finding, update.evaluation.findings[:MAX_FINDINGS]),
        snapshot_id=update.snapshot_id,
    )
    if prompt := update.prompt:
        reply.prompt_id = prompt.id
        reply.state = messages.STATES.number[prompt.state]
        reply.comment = prompt.comment
        reply.markdown = prompt.markdown if update.allowed else ""
    return reply.SerializeToString()


_UNGATED = _serialized(UNGATED)


class GuardHandlers:
    _service: Interlock

    async def authorize_command(
        self, agent: Principal, message: pb.AuthorizeCommandRequest, send: Send
    ) -> Reply:
        asked = _asked(message, command_request(message, agent), message.tool_call_id)
        return await self._authorize(agent, asked, send)

    async def authorize_tool(self, agent: Principal, message: pb.AuthorizeToolRequest, send: Send) -> Reply:
        asked = _asked(message, tool_request(message, agent), message.tool_call_id)
        return await self._authorize(agent, asked, send)

    async def request_approval(
        self, agent: Principal, message: pb.RequestApprovalRequest, send: Send
    ) -> Reply:
        if message.command and message.tool:
            raise fields.invalid("`command` and `tool` are both set; give one")
        request = tool_request(message, agent) if message.tool else command_request(message, agent)
        asked = _asked(message, request, message.request_id)
        updates = self._service.guard.request_approval(agent, asked, message.gate, message.why)
        async with aclosing(updates):
            while (update := await anext(updates)).is_pending:
                await send(_approval_reply(update))
        return _approval_reply(update)

    async def _authorize(self, agent: Principal, asked: AuthorizationRequest, send: Send) -> Reply:
        if self._service.guard.passes_at_once(agent, asked):
            return _UNGATED
        async with aclosing(self._service.guard.authorize(agent, asked)) as updates:
            while (update := await anext(updates)).is_pending:
                await send(_serialized(update))
        return _UNGATED if update is UNGATED else _serialized(update)


def _approval_reply(update: Authorization) -> pb.RequestApprovalResponse:
    prompt = update.prompt
    assert prompt is not None
    return pb.RequestApprovalResponse(
        prompt_id=prompt.id,
        state=messages.STATES.number[prompt.state],
        reason=update.reason,
        comment=prompt.comment,
        markdown=prompt.markdown,
        usable=prompt.is_usable(time.time()),
    )


def _asked(message: _Message, request: Request, call_id: str) -> AuthorizationRequest:
    return AuthorizationRequest(
        session_id=message.session_id,
        request=request,
        call_id=call_id,
        wait_for_reviewer=message.wait_for_reviewer,
        timeout=seconds(message.timeout) if message.HasField("timeout") else None,
    )

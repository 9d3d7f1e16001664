"""`PolicyService`, for agents."""

import time
from collections.abc import AsyncGenerator
from contextlib import aclosing

from interlock.app.credentials import Principal
from interlock.app.guard import UNGATED, Authorization, CommandRequest
from interlock.app.prompts import AckRequest
from interlock.app.sessions import SessionChange
from interlock.model import fields
from interlock.model.departures import DepartureRequest
from interlock.model.evaluation import ORDINARY
from interlock.model.prompts import MAX_FINDINGS, AckOption, OptionKind
from interlock.present import markdown
from interlock.rpc import messages
from interlock.rpc.hosts import HostHandlers
from interlock.rpc.routing import Reply
from interlock.rpc.scalars import moment, seconds
from interlock_client.v1 import policy_pb2 as pb

MAX_BATCH = 100_000


def _authorization(value: Authorization) -> pb.AuthorizeCommandResponse:
    reply = pb.AuthorizeCommandResponse(
        allowed=value.allowed,
        reason=value.reason,
        verdict=messages.VERDICTS.number[value.classification.verdict],
        findings=map(messages.finding, value.classification.findings[:MAX_FINDINGS]),
    )
    if prompt := value.prompt:
        reply.prompt_id, reply.state, reply.comment = (
            prompt.id,
            messages.STATES.number[prompt.state],
            prompt.comment,
        )
        reply.markdown = prompt.markdown if value.allowed else ""
    return reply


_UNGATED = _authorization(UNGATED).SerializeToString()
_ORDINARY = messages.classification(ORDINARY).SerializeToString()
# Serialized messages can be joined to merge them, so a batch is its entries end to end.
_ORDINARY_ENTRY = pb.ClassifyCommandsResponse(
    responses=[messages.classification(ORDINARY)]
).SerializeToString()


class PolicyHandlers(HostHandlers):
    async def classify_command(self, _: Principal, request: pb.ClassifyCommandRequest) -> Reply:
        found = await self._service.classifier.classify(request.command, request.cwd)
        return messages.classification(found) if found.findings else _ORDINARY

    async def classify_commands(self, _: Principal, request: pb.ClassifyCommandsRequest) -> Reply:
        if len(request.requests) > MAX_BATCH:
            raise fields.invalid(f"`requests` has over {MAX_BATCH:,} commands; send smaller batches")
        results = await self._service.classifier.classify_all(
            [(each.command, each.cwd) for each in request.requests]
        )
        return b"".join(
            pb.ClassifyCommandsResponse(responses=[messages.classification(found)]).SerializeToString()
            if found.findings
            else _ORDINARY_ENTRY
            for found in results
        )

    async def authorize_command(
        self, agent: Principal, request: pb.AuthorizeCommandRequest
    ) -> AsyncGenerator[Reply]:
        command = _command(request, request.tool_call_id)
        async with aclosing(self._service.guard.authorize(agent, command)) as updates:
            async for update in updates:
                yield _UNGATED if update is UNGATED else _authorization(update).SerializeToString()

    async def request_approval(
        self, agent: Principal, request: pb.RequestApprovalRequest
    ) -> AsyncGenerator[Reply]:
        command = _command(request, request.request_id)
        async with aclosing(
            self._service.guard.request_approval(agent, command, request.gate, request.why)
        ) as updates:
            async for update in updates:
                prompt = update.prompt
                assert prompt is not None
                yield pb.RequestApprovalResponse(
                    prompt_id=prompt.id,
                    state=messages.STATES.number[prompt.state],
                    reason=update.reason,
                    comment=prompt.comment,
                    markdown=prompt.markdown,
                    usable=prompt.is_usable(time.time()),
                )

    async def await_user_ack(
        self, agent: Principal, request: pb.AwaitUserAckRequest
    ) -> AsyncGenerator[Reply]:
        async with aclosing(self._service.prompts.await_ack(agent, _ack(request))) as updates:
            del request
            async for prompt in updates:
                yield pb.AwaitUserAckResponse(
                    prompt_id=prompt.id,
                    state=messages.STATES.number[prompt.state],
                    choice=prompt.choice,
                    comment=prompt.comment,
                )

    async def cancel_prompt(self, agent: Principal, request: pb.CancelPromptRequest) -> Reply:
        prompt = await self._service.prompts.cancel(agent, request.prompt_id, request.session_id)
        return pb.CancelPromptResponse(state=messages.STATES.number[prompt.state])

    async def record_departure(self, agent: Principal, request: pb.RecordDepartureRequest) -> Reply:
        departure = DepartureRequest(
            session_id=request.session_id,
            gate=request.gate,
            chosen=request.chosen,
            why=request.why,
            cost_if_wrong=request.cost_if_wrong,
            scope=messages.SCOPES.member("scope", request.scope),
            revisit_when=request.revisit_when,
            request_id=request.request_id,
            tool_call_id=request.tool_call_id,
        )
        entry = await self._service.departures.record(agent, departure)
        return pb.RecordDepartureResponse(
            departure=messages.departure(entry), markdown=markdown.render(entry)
        )

    async def use_departure(self, agent: Principal, request: pb.UseDepartureRequest) -> Reply:
        entry = await self._service.departures.use(
            agent, request.session_id, request.gate, request.tool_call_id
        )
        return pb.UseDepartureResponse(departure=messages.departure(entry) if entry else None)

    async def get_session(self, agent: Principal, request: pb.GetSessionRequest) -> Reply:
        view = await self._service.sessions.get(agent, request.session_id)
        return pb.GetSessionResponse(session=messages.session(view))

    async def update_session(self, agent: Principal, request: pb.UpdateSessionRequest) -> Reply:
        change = SessionChange(
            phase=messages.PHASES.member("phase", request.phase),
            sizing=messages.SIZINGS.member("sizing", request.sizing),
            active_slice=request.active_slice if request.HasField("active_slice") else None,
            jev_status=messages.JEV_STATUSES.member("jev_status", request.jev_status),
            last_push_at=moment(request, "last_push_at"),
        )
        view = await self._service.sessions.update(agent, request.session_id, change)
        return pb.UpdateSessionResponse(session=messages.session(view))

    async def list_gates(self, _: Principal, request: pb.ListGatesRequest) -> Reply:
        policy = self._service.policy
        return pb.ListGatesResponse(
            gates=map(messages.gate, policy.gates.values()), policy_revision=policy.revision
        )


def _command(request: pb.AuthorizeCommandRequest | pb.RequestApprovalRequest, call_id: str) -> CommandRequest:
    return CommandRequest(
        session_id=request.session_id,
        command=request.command,
        cwd=request.cwd,
        call_id=call_id,
        wait_for_reviewer=request.wait_for_reviewer,
        timeout=seconds(request.timeout),
    )


def _ack(request: pb.AwaitUserAckRequest) -> AckRequest:
    options = [
        AckOption(o.id, o.label, messages.OPTION_KINDS.member("options.kind", o.kind) or OptionKind.SECONDARY)
        for o in request.options
    ]
    return AckRequest(
        session_id=request.session_id,
        prompt=request.prompt,
        options=options,
        request_id=request.request_id,
        timeout=seconds(request.timeout),
    )

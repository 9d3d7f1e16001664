"""`PolicyService`, for agents."""

from contextlib import aclosing

from interlock.app.credentials import Principal
from interlock.app.gates import policy_for
from interlock.app.prompts import AckRequest
from interlock.app.sessions import SessionChange, reported_asker
from interlock.model.departures import DepartureRequest
from interlock.model.prompts import AckOption, OptionKind, Prompt, PromptState
from interlock.model.saved_work import UndoReport
from interlock.present import markdown
from interlock.rpc import messages
from interlock.rpc.classifying import ClassifyHandlers
from interlock.rpc.guarding import GuardHandlers
from interlock.rpc.hosts import HostHandlers
from interlock.rpc.routing import Reply, Send
from interlock.rpc.scalars import moment, seconds
from interlock_client.v1 import policy_pb2 as pb


class PolicyHandlers(ClassifyHandlers, GuardHandlers, HostHandlers):
    async def await_user_ack(self, agent: Principal, request: pb.AwaitUserAckRequest, send: Send) -> Reply:
        async with aclosing(self._service.prompts.await_ack(agent, _ack(request))) as updates:
            del request  # Thousands of waits may be open, so each keeps as little as it can.
            while (prompt := await anext(updates)).state is PromptState.PENDING:
                await send(_ack_reply(prompt))
        return _ack_reply(prompt)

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
            project=request.project,
            agent=request.agent,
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

    async def record_undo(self, agent: Principal, request: pb.RecordUndoRequest) -> Reply:
        undo = UndoReport(
            id=request.request_id,
            snapshot_id=request.snapshot_id,
            project=request.project,
            summary=request.summary,
        )
        await self._service.snapshots.record_undo(agent, undo)
        return pb.RecordUndoResponse()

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
            agent=request.agent,
            project=request.project,
        )
        view = await self._service.sessions.update(agent, request.session_id, change)
        return pb.UpdateSessionResponse(session=messages.session(view))

    async def list_gates(self, agent: Principal, _: pb.ListGatesRequest) -> Reply:
        policy = policy_for(self._service.policy, reported_asker(agent, "", ""))
        return pb.ListGatesResponse(
            gates=map(messages.gate, policy.gates.values()), policy_revision=policy.revision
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
        project=request.project,
        agent=request.agent,
    )


def _ack_reply(prompt: Prompt) -> pb.AwaitUserAckResponse:
    return pb.AwaitUserAckResponse(
        prompt_id=prompt.id,
        state=messages.STATES.number[prompt.state],
        choice=prompt.choice,
        comment=prompt.comment,
    )

"""The guard: evaluate a call, save what it would lose, spend what covers it, and otherwise ask a human."""

import asyncio
from collections.abc import AsyncGenerator
from dataclasses import dataclass, replace

import msgspec
import structlog

from interlock.app import lifecycle, spending
from interlock.app.attempts import UNSAVED_WORK, Attempt
from interlock.app.context import Context
from interlock.app.credentials import POLL_SECONDS, Principal
from interlock.app.declarations import declared_finding, is_declared
from interlock.app.deliveries import Delivery
from interlock.app.describing import describe
from interlock.app.disk import Disk, SaveError
from interlock.app.evaluator import Evaluated, Evaluator, from_agent
from interlock.app.gates import gate_of_tier
from interlock.app.requests import action_digest, check_request, command_digest
from interlock.app.snapshots import take_snapshot
from interlock.app.spending import Outcome, Progress
from interlock.app.waiting import Wait
from interlock.model import fields
from interlock.model.errors import InterlockError, Reason
from interlock.model.evaluation import ORDINARY, Evaluation, Verdict
from interlock.model.findings import Finding
from interlock.model.gates import Tier
from interlock.model.prompts import SUPERSEDED, Prompt, PromptState, checked_timeout
from interlock.model.requests import Command, Request
from interlock.model.saved_work import SnapshotRecord
from interlock.model.stakes import NO_STAKE
from interlock.present import advice
from interlock.readers.limits import MAX_COMMAND_LENGTH
from interlock.store.transaction import clock

_SPREAD_SECONDS = 3 * POLL_SECONDS
"""By then every replica has heard of a new prompt."""
_UNSAVED_REASON = "destroys work that no snapshot could save, so it could not be undone"

log = structlog.get_logger()


class AuthorizationRequest(msgspec.Struct, frozen=True, kw_only=True):
    session_id: str
    request: Request
    call_id: str = ""
    """The tool call's id or, when asking ahead of time, the request's. If empty, there is no replay."""
    wait_for_reviewer: bool = False
    timeout: float | None = None
    delivery: Delivery | None = None
    """How the call reached a hook, if it did. The call's id is then worked out from it."""
    fallback_disk: Disk | None = None
    """The disk to ask if the server does not share the call's folder."""


@dataclass(frozen=True, slots=True, kw_only=True)
class CommandRequest:
    session_id: str
    command: str
    cwd: str = ""
    call_id: str = ""
    wait_for_reviewer: bool = False

    def converted(self) -> AuthorizationRequest:
        return AuthorizationRequest(
            session_id=self.session_id,
            request=Request(Command(self.command), self.cwd),
            call_id=self.call_id,
            wait_for_reviewer=self.wait_for_reviewer,
        )


@dataclass(frozen=True, slots=True)
class Authorization:
    """Progress or, last in its stream, the decision."""

    evaluation: Evaluation
    allowed: bool = False
    reason: str = ""
    """In words for the model."""
    prompt: Prompt | None = None
    """The prompt that holds or covers the call. Its state may read unavailable."""
    snapshot_id: str = ""

    @property
    def classification(self) -> Evaluation:
        return self.evaluation

    @property
    def is_pending(self) -> bool:
        return self.prompt is not None and self.prompt.state is PromptState.PENDING


UNGATED = Authorization(ORDINARY, allowed=True, reason=advice.passed(ORDINARY))
"""The one result for every ordinary call."""


class Guard:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._evaluator = Evaluator(context)

    def passes_at_once(self, agent: Principal, asked: AuthorizationRequest) -> bool:
        """Whether a glance shows the call to be ordinary, and so allowed. If not, `authorize` decides."""
        _check(asked, "tool_call_id")
        if not self._evaluator.is_ordinary(agent, asked.request):
            return False
        if self._context.declarations.gates_for(asked.session_id, asked.request.action):
            return False
        self._context.metrics.count_allowed(1)
        return True

    async def evaluate(self, agent: Principal, asked: AuthorizationRequest) -> Evaluation:
        """What the call needs, with the disk weighed in. Nothing is stored, saved or spent."""
        _check(asked, "tool_call_id")
        return (await self._evaluate(agent, asked)).evaluation

    async def authorize(self, agent: Principal, asked: AuthorizationRequest) -> AsyncGenerator[Authorization]:
        """Yield progress while a prompt is pending, then the decision. An ordinary call reads no state."""
        if isinstance(asked, CommandRequest):
            asked = asked.converted()
        _check(asked, "tool_call_id")
        evaluated = await self._evaluate(agent, asked)
        if evaluated.evaluation.verdict in (Verdict.ALLOW, Verdict.DENY):
            latest = await self._decide(agent, asked, evaluated, Progress())
            if not latest.is_pending:
                self._context.metrics.count(latest.evaluation)
                yield latest
                return
        else:
            latest = None
        with Wait(self._context, agent) as wait:
            latest = latest or await self._decide(agent, asked, evaluated, Progress())
            self._context.metrics.count(latest.evaluation)
            revision = evaluated.policy.revision
            del evaluated
            while latest.prompt and latest.is_pending:
                wait.begin(latest.prompt)
                yield latest
                prompt = await wait.next_state(latest.prompt)
                if prompt.state is PromptState.APPROVED or prompt.choice == SUPERSEDED:
                    # The disk and the policy may both have changed during the wait.
                    evaluated = await self._evaluate(agent, asked)
                    progress = Progress(awaited=prompt, may_ask=evaluated.policy.revision == revision)
                    latest = await self._decide(agent, asked, evaluated, progress)
                elif prompt is not latest.prompt:
                    latest = _authorization(latest.evaluation, Outcome(prompt))
        yield latest

    async def request_approval(
        self, agent: Principal, asked: AuthorizationRequest, gate: str, why: str
    ) -> AsyncGenerator[Authorization]:
        """Ask ahead of time. The reviewer is shown, and so approves, every finding of the call."""
        evaluated = await self._evaluate_for_approval(agent, asked, gate, why)
        attempt = await self._attempt(agent, asked, evaluated, why)
        receipt = lifecycle.request_receipt(
            asked.session_id, asked.call_id, "approval", gate, attempt.command_digest, why
        )
        with Wait(self._context, agent) as wait:
            outcome = await self._context.store.write(spending.request, attempt, receipt)
            latest = _authorization(evaluated.evaluation, outcome)
            while latest.prompt and latest.is_pending:
                wait.begin(latest.prompt)
                yield latest
                latest = _authorization(latest.evaluation, Outcome(await wait.next_state(latest.prompt)))
        if latest.prompt and attempt.declared_action:
            # The agent's next call may reach another replica, which must know by then to hold it.
            await asyncio.sleep(min(latest.prompt.created_at - clock(), 0) + _SPREAD_SECONDS)
        yield latest

    async def _evaluate(self, agent: Principal, asked: AuthorizationRequest) -> Evaluated:
        evaluated = await self._evaluator.evaluate(agent, asked.request, asked.fallback_disk)
        for gate_id in self._context.declarations.gates_for(asked.session_id, asked.request.action):
            gate = evaluated.policy.gate(gate_id)
            if gate and gate.tier is not Tier.OFF and not gate.watch:
                evaluated = _with_declaration(evaluated, gate_id, gate.tier)
        return evaluated

    async def _evaluate_for_approval(
        self, agent: Principal, asked: AuthorizationRequest, gate: str, why: str
    ) -> Evaluated:
        _check(asked, "request_id")
        gate_of_tier(
            self._context.policy.for_request(from_agent(asked.request, agent)).gates, gate, Tier.HARD
        )
        if isinstance(asked.request.action, Command):
            fields.required("command", asked.request.action.text, MAX_COMMAND_LENGTH)
        fields.required("why", why)
        evaluated = await self._evaluate(agent, asked)
        if evaluated.evaluation.verdict is Verdict.DENY:
            message = "the policy denies this command, so no approval can cover it; ClassifyCommand says why"
            raise InterlockError(Reason.COMMAND_DENIED, message)
        return _with_declaration(evaluated, gate, Tier.HARD)

    async def _decide(
        self, agent: Principal, asked: AuthorizationRequest, evaluated: Evaluated, progress: Progress
    ) -> Authorization:
        evaluation, store = evaluated.evaluation, self._context.store
        if _leaves_no_trace(evaluation):
            return UNGATED
        attempt = await self._attempt(agent, asked, evaluated)
        if evaluation.verdict is Verdict.DENY:
            await store.write(spending.record_denial, await self._identified(attempt, asked))
            return Authorization(evaluation, reason=advice.denied(attempt.question.findings))
        needs_snapshot = not evaluation.stake.is_empty
        if evaluation.findings:
            attempt = await self._identified(attempt, asked)
            outcome = await store.write(
                spending.spend, attempt, replace(progress, needs_snapshot=needs_snapshot)
            )
            if not outcome.needs_snapshot:
                return _authorization(evaluation, outcome)
        try:
            snapshot = await take_snapshot(self._context, evaluated, attempt) if needs_snapshot else None
        except SaveError as error:
            return await self._decide(agent, asked, _as_unsaved(evaluated, str(error)), progress)
        if evaluation.findings:
            outcome = await store.write(spending.spend, attempt, replace(progress, snapshot=snapshot))
            return _with_snapshot(_authorization(evaluation, outcome), snapshot)
        await self._record_pass(attempt, asked, snapshot, is_required=bool(evaluation.cleared))
        return _with_snapshot(Authorization(evaluation, True, advice.passed(evaluation)), snapshot)

    async def _record_pass(
        self,
        attempt: Attempt,
        asked: AuthorizationRequest,
        snapshot: SnapshotRecord | None,
        is_required: bool,
    ) -> None:
        """A call that the policy alone lets through still passes while the database is down."""
        try:
            if attempt.call.passes:
                attempt = await self._identified(attempt, asked)
            await self._context.store.write(spending.record_pass, attempt, snapshot)
        except InterlockError as error:
            if is_required or error.reason is not Reason.STORE_UNAVAILABLE:
                raise
            log.warning(
                "call passed without a record", session=attempt.session_id, call=attempt.question.command
            )

    async def _attempt(
        self, agent: Principal, asked: AuthorizationRequest, evaluated: Evaluated, why: str = ""
    ) -> Attempt:
        request, evaluation, policy = evaluated.request, evaluated.evaluation, evaluated.policy
        if evaluated.is_slow_to_describe:
            call = await self._context.pool.run(describe, policy, request, evaluation, why, agent.owner)
        else:
            call = describe(policy, request, evaluation, why, agent.owner)
        is_only_saved = not (evaluation.findings or call.passes)
        return Attempt(
            agent=agent,
            policy=policy,
            session_id=asked.session_id,
            call_id=asked.call_id,
            command_digest="" if is_only_saved else command_digest(request),
            declared_action=action_digest(request.action)
            if any(map(is_declared, evaluation.findings))
            else "",
            call=call,
            timeout=checked_timeout(asked.timeout, policy.timeouts.prompt_seconds),
            wait_for_reviewer=asked.wait_for_reviewer,
        )

    async def _identified(self, attempt: Attempt, asked: AuthorizationRequest) -> Attempt:
        """The attempt under the id that every delivery of its call shares."""
        if asked.delivery is None:
            return attempt
        call_id = await self._context.store.write(spending.identify, attempt, asked.delivery)
        return replace(attempt, call_id=call_id)


def _check(asked: AuthorizationRequest, id_field: str) -> None:
    fields.session_id(asked.session_id)
    fields.optional(id_field, asked.call_id, fields.MAX_CALL_ID)
    check_request(asked.request)
    if asked.timeout:
        checked_timeout(asked.timeout, 0)
    if asked.delivery:
        fields.optional("timestamp", asked.delivery.id, fields.MAX_CALL_ID)


def _leaves_no_trace(evaluation: Evaluation) -> bool:
    has_entries = evaluation.findings or evaluation.cleared or evaluation.excepted or evaluation.watched
    return not has_entries and evaluation.stake.is_empty


def _with_declaration(evaluated: Evaluated, gate: str, tier: Tier) -> Evaluated:
    """Add a finding for a gate under which the agent asks, unless a rule has raised that gate."""
    evaluation = evaluated.evaluation
    if any(finding.gate in (gate, gate.partition(":")[0]) for finding in evaluation.findings):
        return evaluated
    findings = (*evaluation.findings, declared_finding(evaluated.request.action, gate, tier))
    return replace(evaluated, evaluation=replace(evaluation, findings=findings))


def _as_unsaved(evaluated: Evaluated, problem: str) -> Evaluated:
    """The call with nothing left to save. If it would surely lose work, that now raises a gate."""
    evaluation = replace(evaluated.evaluation, stake=NO_STAKE)
    gate = evaluated.policy.gates.get(UNSAVED_WORK)
    if evaluated.evaluation.stake.is_certain and gate and gate.tier is not Tier.OFF:
        action = evaluated.request.action
        whole = (0, len(action.text) if isinstance(action, Command) else 0)
        finding = Finding(gate.id, gate.tier, whole, _UNSAVED_REASON, "", layer=gate.layer)
        if gate.watch:
            evaluation = replace(evaluation, watched=(*evaluation.watched, finding))
        else:
            evidence = (f"Could not take a snapshot. {problem}", *evaluation.evidence)
            evaluation = replace(evaluation, findings=(*evaluation.findings, finding), evidence=evidence)
    return replace(evaluated, evaluation=evaluation)


def _authorization(evaluation: Evaluation, outcome: Outcome) -> Authorization:
    prompt = outcome.prompt
    if outcome.allowed:
        return Authorization(evaluation, True, advice.allowed(prompt), prompt)
    if prompt is None:
        return Authorization(evaluation, reason=advice.needs_departure(outcome.uncovered))
    if outcome.is_outgrown:
        return Authorization(evaluation, reason=advice.OUTGROWN, prompt=prompt)
    if not outcome.agent_waits:
        prompt = msgspec.structs.replace(prompt, state=PromptState.UNAVAILABLE)
    return Authorization(evaluation, reason=advice.held(prompt, clock()), prompt=prompt)


def _with_snapshot(authorization: Authorization, snapshot: SnapshotRecord | None) -> Authorization:
    if snapshot is None or not authorization.allowed:
        return authorization
    reason = f"{authorization.reason}\n{advice.saved(snapshot.id)}"
    return replace(authorization, reason=reason, snapshot_id=snapshot.id)

"""The guard: classify a command, spend what covers it, and otherwise ask a human."""

from collections.abc import AsyncGenerator, Callable
from dataclasses import dataclass, replace

import msgspec

from interlock.app import lifecycle, spending
from interlock.app.classifier import Classifier, check_command
from interlock.app.context import Context
from interlock.app.credentials import Principal
from interlock.app.gates import gate_of_tier
from interlock.app.questions import Questions
from interlock.app.spending import Attempt, Outcome
from interlock.app.waiting import next_state
from interlock.model import fields
from interlock.model.errors import InterlockError, Reason
from interlock.model.evaluation import ORDINARY, Evaluation, Verdict
from interlock.model.findings import Finding
from interlock.model.gates import Tier
from interlock.model.prompts import Prompt, PromptState, checked_timeout, command_digest
from interlock.policy.policy import Policy
from interlock.present import advice
from interlock.readers.limits import MAX_COMMAND_LENGTH
from interlock.store.transaction import Transaction, clock


@dataclass(frozen=True, slots=True, kw_only=True)
class CommandRequest:
    session_id: str
    command: str
    cwd: str = ""
    call_id: str = ""
    """The tool call's id or, when asking ahead of time, the request's. If empty, there is no replay."""
    wait_for_reviewer: bool = False
    timeout: float | None = None


@dataclass(frozen=True, slots=True)
class Authorization:
    """Progress or, last in its stream, the decision."""

    classification: Evaluation
    allowed: bool = False
    reason: str = ""
    """In words for the model."""
    prompt: Prompt | None = None
    """The prompt that holds or covers the command. Its state may read unavailable."""

    @property
    def is_pending(self) -> bool:
        return self.prompt is not None and self.prompt.state is PromptState.PENDING


UNGATED = Authorization(ORDINARY, allowed=True, reason="No gate applies.")
"""The one result for every ordinary command."""


class Guard:
    def __init__(self, context: Context, classifier: Classifier) -> None:
        self._context = context
        self._classifier = classifier
        self._questions = Questions(context.helpers)

    async def authorize(self, agent: Principal, request: CommandRequest) -> AsyncGenerator[Authorization]:
        """Yield progress while a prompt is pending, then the decision. An ordinary command reads no state."""
        _check(request, "tool_call_id")
        context = self._context
        progress, attempt = await self._examine(agent, request)
        context.metrics.count(progress.classification)
        if attempt:
            listener = context.board.open()
            try:
                outcome = await self._decide(attempt, request, spending.spend)
                progress = _authorization(progress.classification, outcome, request)
                while progress.prompt and progress.is_pending:
                    yield progress
                    prompt = await next_state(context, agent, listener, progress.prompt)
                    if prompt.state is PromptState.APPROVED:
                        progress = await self._spend_awaited(agent, request, prompt)
                    elif prompt is not progress.prompt:
                        progress = _authorization(progress.classification, Outcome(prompt), request)
            finally:
                context.board.release(listener)
        yield progress

    async def request_approval(
        self, agent: Principal, request: CommandRequest, gate: str, why: str
    ) -> AsyncGenerator[Authorization]:
        """Ask ahead of time. The reviewer is shown, and so approves, every finding of the command."""
        context, policy = self._context, self._context.policy
        _check(request, "request_id")
        asked = gate_of_tier(policy.gates, gate, Tier.HARD)
        fields.required("command", request.command, MAX_COMMAND_LENGTH)
        fields.required("why", why)
        found = await self._classifier.classify_in_place(policy, request.command, request.cwd)
        if found.verdict is Verdict.DENY:
            message = "the policy denies this command, so no approval can cover it; ClassifyCommand says why"
            raise InterlockError(Reason.COMMAND_DENIED, message)
        findings = found.findings
        if all(finding.gate != asked.id for finding in findings):
            whole = (0, len(request.command))
            findings += (Finding(gate, Tier.HARD, whole, "the agent asks for approval under this gate", ""),)
        attempt = await self._attempt(agent, policy, request, findings, why)
        call = lifecycle.request(request.session_id, request.call_id, "approval", gate, attempt.digest, why)
        listener = context.board.open()
        try:
            outcome = await self._decide(attempt, request, lambda tx, a: spending.request(tx, a, call))
            progress = _authorization(found, outcome, request)
            while progress.prompt and progress.is_pending:
                yield progress
                prompt = await next_state(context, agent, listener, progress.prompt)
                progress = _authorization(found, Outcome(prompt), request)
        finally:
            context.board.release(listener)
        yield progress

    async def _examine(
        self, agent: Principal, request: CommandRequest
    ) -> tuple[Authorization, Attempt | None]:
        """The decision, if the policy makes it alone, and otherwise the attempt to put to the store."""
        policy = self._context.policy
        found = await self._classifier.classify_in_place(policy, request.command, request.cwd)
        if found.verdict is Verdict.ALLOW:
            return UNGATED, None
        if found.verdict is not Verdict.DENY:
            return Authorization(found), await self._attempt(agent, policy, request, found.findings)
        one_per_gate = {finding.gate: finding for finding in reversed(found.findings)}
        attempt = await self._attempt(agent, policy, request, tuple(one_per_gate.values()))
        await self._context.store.write(spending.log_denial, attempt)
        return Authorization(found, reason=advice.denied(attempt.question.findings)), None

    async def _spend_awaited(
        self, agent: Principal, request: CommandRequest, approval: Prompt
    ) -> Authorization:
        """The command is read again first, since the policy may have changed during the wait."""
        progress, attempt = await self._examine(agent, request)
        if attempt is None:
            return progress
        outcome = await self._context.store.write(spending.spend, attempt, approval.id)
        assert outcome is not None
        if outcome.prompt and outcome.prompt.is_usable(clock()):
            return replace(progress, reason=advice.OUTGROWN, prompt=outcome.prompt)
        return _authorization(progress.classification, outcome, request)

    async def _attempt(
        self,
        agent: Principal,
        policy: Policy,
        request: CommandRequest,
        findings: tuple[Finding, ...],
        why: str = "",
    ) -> Attempt:
        return Attempt(
            agent=agent,
            policy=policy,
            session_id=request.session_id,
            call_id=request.call_id,
            digest=command_digest(request.command, request.cwd),
            question=await self._questions.about(policy, request.command, request.cwd, why, findings),
            timeout=checked_timeout(request.timeout, policy.timeouts.prompt_seconds),
        )

    async def _decide(
        self,
        attempt: Attempt,
        request: CommandRequest,
        step: Callable[[Transaction, Attempt], Outcome | None],
    ) -> Outcome:
        """Run `step`. Evidence is slow to gather, so that is left until a new prompt proves to be needed."""
        context = self._context
        outcome = await context.store.write(step, replace(attempt, may_ask=not request.cwd))
        if outcome is None:
            question = await self._questions.add_evidence(
                attempt.policy, request.command, request.cwd, attempt.question
            )
            outcome = await context.store.write(step, replace(attempt, question=question, may_ask=True))
        assert outcome is not None
        return outcome


def _check(request: CommandRequest, id_field: str) -> None:
    fields.session_id(request.session_id)
    fields.optional(id_field, request.call_id, fields.MAX_CALL_ID)
    check_command(request.command, request.cwd)
    checked_timeout(request.timeout, 0)


def _authorization(found: Evaluation, outcome: Outcome, request: CommandRequest) -> Authorization:
    prompt = outcome.prompt
    if outcome.allowed:
        return Authorization(found, True, advice.allowed(prompt), prompt)
    if prompt is None:
        return Authorization(found, reason=advice.needs_departure(outcome.uncovered))
    if prompt.state is PromptState.PENDING and not (
        outcome.reviewer_is_reachable or request.wait_for_reviewer
    ):
        prompt = msgspec.structs.replace(prompt, state=PromptState.UNAVAILABLE)
    return Authorization(found, reason=advice.held(prompt, clock()), prompt=prompt)

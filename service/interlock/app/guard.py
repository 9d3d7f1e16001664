"""The guard: evaluate a call, decide it, and wait for a human if one must be asked."""

import asyncio
from collections.abc import AsyncGenerator
from dataclasses import replace

from interlock.app import lifecycle, spending
from interlock.app.authorization import UNGATED, Authorization, AuthorizationRequest
from interlock.app.context import Context
from interlock.app.credentials import POLL_SECONDS, Principal
from interlock.app.deciding import authorization_for, decide, make_attempt
from interlock.app.declarations import declared_finding
from interlock.app.evaluator import Evaluated, Evaluator, from_agent
from interlock.app.gates import gate_of_tier
from interlock.app.spending import Outcome, Progress
from interlock.app.waiting import Wait
from interlock.model import fields
from interlock.model.decisions import base_gate
from interlock.model.errors import InterlockError, Reason
from interlock.model.evaluation import Evaluation, Verdict
from interlock.model.gates import Tier
from interlock.model.prompts import SUPERSEDED, Prompt, PromptState
from interlock.model.requests import Command
from interlock.readers.limits import MAX_COMMAND_LENGTH
from interlock.store.transaction import clock

__all__ = ["UNGATED", "Authorization", "AuthorizationRequest", "Guard"]

_SPREAD_SECONDS = 3 * POLL_SECONDS
"""By then every replica has heard of a new prompt."""
_EVALUATION_SECONDS = 18
"""For reading a call and looking at its disk. The hook waits 20 seconds for a reply, and the clients 25."""


class Guard:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._evaluator = Evaluator(context)

    def passes_at_once(self, agent: Principal, asked: AuthorizationRequest) -> bool:
        """Whether a glance shows the call to be ordinary, and so allowed. If not, `authorize` decides."""
        asked.check()
        if not self._evaluator.is_ordinary(agent, asked.request):
            return False
        if self._context.declarations.of(asked.session_id, asked.request.action):
            return False
        self._context.metrics.count_allowed(1)
        return True

    async def evaluate(self, agent: Principal, asked: AuthorizationRequest) -> Evaluation:
        """What the call needs, with the disk weighed in. Nothing is stored, saved or spent."""
        asked.check()
        return (await self._evaluate(agent, asked)).evaluation

    async def authorize(self, agent: Principal, asked: AuthorizationRequest) -> AsyncGenerator[Authorization]:
        """Yield progress while a prompt is pending, then the decision. An ordinary call reads no state."""
        asked.check()
        evaluated = await self._evaluate(agent, asked)
        revision = evaluated.policy.revision
        with Wait(self._context, agent) as wait:
            if evaluated.evaluation.verdict is Verdict.NEEDS_APPROVAL:
                wait.reserve()
            latest = await decide(self._context, agent, asked, evaluated, Progress())
            self._context.metrics.count(latest.evaluation)
            while latest.prompt and latest.is_pending:
                wait.begin(latest.prompt)
                yield latest
                prompt = await wait.next_state(latest.prompt)
                if prompt.state is PromptState.APPROVED or prompt.choice == SUPERSEDED:
                    latest = await self._decide_again(agent, asked, prompt, revision)
                elif prompt.state is not PromptState.PENDING:
                    latest = authorization_for(latest.evaluation, Outcome(prompt))
        yield latest

    async def request_approval(
        self, agent: Principal, asked: AuthorizationRequest, gate: str, why: str
    ) -> AsyncGenerator[Authorization]:
        """Ask ahead of time. The reviewer is shown, and so approves, every finding of the call."""
        evaluated = await self._evaluate_for_approval(agent, asked, gate, why)
        attempt = await make_attempt(self._context, agent, asked, evaluated, why)
        receipt = lifecycle.request_receipt(
            asked.session_id, asked.call_id, "approval", gate, attempt.command_digest, why
        )
        with Wait(self._context, agent) as wait:
            wait.reserve()
            outcome = await self._context.store.write(spending.request, attempt, receipt)
            latest = authorization_for(evaluated.evaluation, outcome)
            while latest.prompt and latest.is_pending:
                wait.begin(latest.prompt)
                yield latest
                latest = authorization_for(latest.evaluation, Outcome(await wait.next_state(latest.prompt)))
        if latest.prompt and attempt.declared_action:
            # The agent's next call may reach another replica, which must know by then to hold it.
            age = max(clock() - latest.prompt.created_at, 0)
            await asyncio.sleep(_SPREAD_SECONDS - age)
        yield latest

    async def _decide_again(
        self, agent: Principal, asked: AuthorizationRequest, awaited: Prompt, revision: str
    ) -> Authorization:
        """Look again after a wait. If more is at stake by now, the call waits on for a new prompt.

        If it is the policy that has changed, the call ends instead, so that the agent hears what it needs.
        """
        evaluated = await self._evaluate(agent, asked)
        progress = Progress(awaited=awaited, may_ask=evaluated.policy.revision == revision)
        return await decide(self._context, agent, asked, evaluated, progress)

    async def _evaluate(self, agent: Principal, asked: AuthorizationRequest) -> Evaluated:
        try:
            async with asyncio.timeout(_EVALUATION_SECONDS):
                evaluated = await self._evaluator.evaluate(agent, asked.request, asked.fallback_disk)
        except TimeoutError:
            message = (
                f"reading this call took over {_EVALUATION_SECONDS} seconds, so it is not allowed;"
                " split it into smaller calls, or ask the user to run it"
            )
            raise InterlockError(Reason.LIMIT_REACHED, message) from None
        cleared = {finding.gate for finding in evaluated.evaluation.cleared}
        for declared in self._context.declarations.of(asked.session_id, asked.request.action):
            gate = evaluated.policy.gate(declared.gate)
            if gate is None or gate.tier is Tier.OFF or gate.watch:
                continue
            # An agent that asked needlessly, and was told yes, is not held to asking ever after.
            if not (declared.is_approved and gate.id in cleared):
                evaluated = _with_declaration(evaluated, declared.gate, gate.tier)
        return evaluated

    async def _evaluate_for_approval(
        self, agent: Principal, asked: AuthorizationRequest, gate: str, why: str
    ) -> Evaluated:
        asked.check("request_id")
        policy = self._context.policy.for_request(from_agent(asked.request, agent))
        gate_of_tier(policy.gates, gate, Tier.HARD)
        if isinstance(asked.request.action, Command):
            fields.required("command", asked.request.action.text, MAX_COMMAND_LENGTH)
        fields.required("why", why)
        evaluated = await self._evaluate(agent, asked)
        if evaluated.evaluation.verdict is Verdict.DENY:
            message = "the policy denies this command, so no approval can cover it; ClassifyCommand says why"
            raise InterlockError(Reason.COMMAND_DENIED, message)
        return _with_declaration(evaluated, gate, Tier.HARD)


def _with_declaration(evaluated: Evaluated, gate: str, tier: Tier) -> Evaluated:
    """Add a finding for a gate under which the agent asks, unless a rule has raised that gate."""
    evaluation = evaluated.evaluation
    if any(finding.gate in (gate, base_gate(gate)) for finding in evaluation.findings):
        return evaluated
    findings = (*evaluation.findings, declared_finding(evaluated.request.action, gate, tier))
    return replace(evaluated, evaluation=replace(evaluation, findings=findings))

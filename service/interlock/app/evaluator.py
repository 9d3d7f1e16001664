"""Evaluating a request for the guard: asking the agent's disk until no question is left."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass

import msgspec

from interlock.app.context import Context
from interlock.app.credentials import Principal
from interlock.app.disk import Disk
from interlock.app.process_pool import LONG_TEXT
from interlock.model.evaluation import Evaluation
from interlock.model.facts import Answer, Facts, Question
from interlock.model.paths import SOME_HOME, home_of
from interlock.model.requests import Command, Request
from interlock.policy.evaluate import CLOSING_ROUNDS, MOST_ROUNDS, TOO_LATE, evaluate_in_full, is_ordinary
from interlock.policy.policy import Policy
from interlock.readers.limits import NotQuickError

_LOOKUP_SECONDS = 7
"""For all rounds of questions together."""
_GRACE_SECONDS = 1
"""How much longer a disk that ignores its time limit is waited for."""


@dataclass(frozen=True, slots=True)
class Evaluated:
    """A request with its one evaluation."""

    request: Request
    policy: Policy
    """With the sections applied that reach this request."""
    evaluation: Evaluation
    disk: Disk | None
    """The disk that was asked, if any."""
    was_slow: bool
    """Whether reading it had to leave the event loop."""

    @property
    def has_stake(self) -> bool:
        return not self.evaluation.stake.is_empty

    @property
    def is_slow_to_describe(self) -> bool:
        """A reviewer is shown all of a tool's arguments, while reading and logging it take only a few."""
        action = self.request.action
        if self.was_slow:
            return True
        if isinstance(action, Command):
            return len(action.text) > LONG_TEXT
        return bool(self.evaluation.findings) and len(repr(action.input)) > LONG_TEXT


def from_agent(request: Request, agent: Principal, home: str = "") -> Request:
    """The request with its requester set from the credential, and with `home` if it names none."""
    return msgspec.structs.replace(
        request, requester=agent.name, groups=agent.groups, home=request.home or home
    )


def evaluate_quickly(policy: Policy, request: Request, facts: Facts | None) -> Evaluation | None:
    """The evaluation, unless it would hold up the event loop."""
    try:
        return evaluate_in_full(policy, request, facts, quick=True)
    except NotQuickError:
        return None


class Evaluator:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._disks = context.disks

    def is_ordinary(self, agent: Principal, request: Request) -> bool:
        """A quick test that a request needs nothing. It may say no of one that is ordinary."""
        policy = self._context.policy
        home = self._disks.home if self._disks.may_share(request) else ""
        if not is_ordinary(policy, from_agent(request, agent, home), sees_disk=True):
            return False
        if self._home_is_in_doubt(request):
            return is_ordinary(policy, from_agent(request, agent), sees_disk=True)
        return True

    async def evaluate(self, agent: Principal, request: Request, fallback_disk: Disk | None) -> Evaluated:
        """The disk is left alone unless the request raises a question for it."""
        disks = self._disks
        policy = self._context.policy.for_request(from_agent(request, agent))
        may_share = disks.may_share(request)
        if may_share and self._home_is_in_doubt(request):
            may_share = await disks.shares(request)
        if may_share:
            first = await self._read(policy, from_agent(request, agent, disks.home), {}, disks)
            needs_disk = first.evaluation.questions or first.has_stake
            if not needs_disk or await disks.shares(request):
                return await self._ask_disk(first)
        facts: Facts | None = {} if fallback_disk else None
        first = await self._read(policy, from_agent(request, agent), facts, fallback_disk)
        return await self._ask_disk(first)

    def _home_is_in_doubt(self, request: Request) -> bool:
        """Whether the request names no home, and its folder lies in another than the server's."""
        if request.home or not self._disks.home:
            return False
        return home_of(request.project or request.cwd) not in (SOME_HOME, self._disks.home)

    async def _ask_disk(self, evaluated: Evaluated) -> Evaluated:
        """Past the limits of time and rounds, each question is answered with `CannotTell`."""
        request, disk = evaluated.request, evaluated.disk
        if not (disk and evaluated.evaluation.questions):
            return evaluated
        answer = self._disks.new_look() if disk is self._disks else disk.answer
        deadline = time.monotonic() + _LOOKUP_SECONDS
        facts: dict[Question, Answer] = {}
        for rounds_done in range(MOST_ROUNDS + CLOSING_ROUNDS):
            questions = evaluated.evaluation.questions
            if not questions:
                break
            facts |= dict.fromkeys(questions, TOO_LATE)
            seconds = deadline - time.monotonic()
            if seconds > 0 and rounds_done < MOST_ROUNDS:
                with suppress(TimeoutError):
                    async with asyncio.timeout(seconds + _GRACE_SECONDS):
                        facts |= await answer(questions, request.home, seconds)
            evaluated = await self._read(evaluated.policy, request, facts, disk, evaluated.was_slow)
        return evaluated

    async def _read(
        self, policy: Policy, request: Request, facts: Facts | None, disk: Disk | None, was_slow: bool = False
    ) -> Evaluated:
        evaluation = None if was_slow else evaluate_quickly(policy, request, facts)
        if evaluation is not None:
            return Evaluated(request, policy, evaluation, disk, was_slow=False)
        evaluation = await self._context.pool.run(evaluate_in_full, policy, request, facts)
        return Evaluated(request, policy, evaluation, disk, was_slow=True)

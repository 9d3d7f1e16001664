"""Classifying by text alone, so that no caller holds up another. What is quick is read on the spot."""

import asyncio
from collections.abc import Iterator, Sequence
from time import perf_counter

from interlock.app.context import Context
from interlock.app.evaluator import evaluate_quickly
from interlock.app.jobs import evaluate_each
from interlock.app.requests import check_request
from interlock.model.errors import InterlockError
from interlock.model.evaluation import ORDINARY, Evaluation
from interlock.model.requests import Request
from interlock.policy.evaluate import evaluate_in_full, is_ordinary
from interlock.policy.policy import Policy

Result = Evaluation | InterlockError | None
"""What became of one request of a batch. None means that it is slow to read, and was left out."""

_TURN_SECONDS = 0.001
"""How long batches may keep the event loop before other callers get a turn."""
_SCREENED_PER_STEP = 16
_SLOW_PER_JOB = 32
"""How many slow requests a process is given at a time, so that other callers' jobs get in between."""
_ROUNDS_OF_A_CALL = 12
"""How many times the event loop goes round to accept a call and reply to it."""
_IDLE_ROUND_SECONDS = 15e-6
"""A round of the event loop that is quicker than this found nothing to do."""
_IDLE_ROUNDS_WHEN_QUIET = 2


class Classifier:
    """Each request comes with its `requester` and `groups` set from the caller's credential."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._batch_turn = asyncio.Lock()
        self._turn_left = _TURN_SECONDS

    async def classify(self, request: Request) -> Evaluation:
        context, policy = self._context, self._context.policy
        check_request(request)
        if is_ordinary(policy, request, sees_disk=False):
            context.metrics.count_allowed(1)
            return ORDINARY
        evaluation = evaluate_quickly(policy, request, None)
        if evaluation is None:
            evaluation = await context.pool.run_at_low_priority(evaluate_in_full, policy, request)
        context.metrics.count(evaluation)
        return evaluation

    async def classify_all(self, requests: Sequence[Request], *, defer_slow: bool = False) -> list[Result]:
        """Classify each request under one policy. A bad one gets its own error."""
        context, policy = self._context, self._context.policy
        results: list[Result] = [ORDINARY] * len(requests)
        suspects: list[int] = []
        await self._in_turns(_fill_in_quick_results(policy, requests, results, suspects))
        slow = [] if defer_slow else [place for place in suspects if results[place] is None]
        for start in range(0, len(slow), _SLOW_PER_JOB):
            places = slow[start : start + _SLOW_PER_JOB]
            late = await context.pool.run_at_low_priority(
                evaluate_each, policy, [requests[at] for at in places]
            )
            for place, evaluation in zip(places, late, strict=True):
                results[place] = evaluation
        context.metrics.count_allowed(len(requests) - len(suspects))
        context.metrics.count_all(
            [result for at in suspects if isinstance(result := results[at], Evaluation)]
        )
        return results

    async def _in_turns(self, steps: Iterator[None]) -> None:
        """Run the steps, taking turns with other batches, and pausing for other callers between turns."""
        is_done = False
        while not is_done:
            async with self._batch_turn:
                began = perf_counter()
                is_done = _run_until(steps, began + self._turn_left)
                self._turn_left -= perf_counter() - began
                if self._turn_left <= 0:
                    self._turn_left = _TURN_SECONDS
                    await _let_others_run()


def _run_until(steps: Iterator[None], deadline: float) -> bool:
    """Say whether the steps came to their end."""
    return all(perf_counter() <= deadline for _ in steps)


async def _let_others_run() -> None:
    """Go round the event loop until a call could have been served, or nothing is found to do."""
    idle_rounds = 0
    for _ in range(_ROUNDS_OF_A_CALL):
        began = perf_counter()
        await asyncio.sleep(0)
        idle_rounds = idle_rounds + 1 if perf_counter() - began < _IDLE_ROUND_SECONDS else 0
        if idle_rounds == _IDLE_ROUNDS_WHEN_QUIET:
            return


def _fill_in_quick_results(
    policy: Policy, requests: Sequence[Request], results: list[Result], suspects: list[int]
) -> Iterator[None]:
    """Add to `suspects` the places of those that may not be ordinary, and then read each, a step at a time.

    Screening all before reading any keeps the processor's caches warm.
    """
    for start in range(0, len(requests), _SCREENED_PER_STEP):
        for place in range(start, min(start + _SCREENED_PER_STEP, len(requests))):
            request = requests[place]
            try:
                check_request(request)
            except InterlockError as error:
                results[place] = error
                suspects.append(place)
                continue
            if not is_ordinary(policy, request, sees_disk=False):
                suspects.append(place)
        yield
    for place in suspects:
        if results[place] is ORDINARY:
            results[place] = evaluate_quickly(policy, requests[place], None)
            yield

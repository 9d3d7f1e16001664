"""Classifying commands so that no caller holds up another. What is quick to read is read on the spot."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress
from time import perf_counter

from interlock.app.context import Context
from interlock.app.helpers import LONG_TEXT, classify_each
from interlock.disk import facts as evidence
from interlock.model import fields
from interlock.model.errors import InterlockError
from interlock.model.evaluation import ORDINARY, Evaluation
from interlock.model.facts import Answer, Facts, Question
from interlock.model.requests import Command, Request
from interlock.policy.evaluate import classify, evaluate
from interlock.policy.policy import Policy
from interlock.readers.limits import MAX_COMMAND_LENGTH, NotQuickError

_TURN_SECONDS = 0.001
"""How long batches may keep the event loop before other callers get a turn."""
_STEPS_OF_A_CALL = 12
"""How many times the event loop goes round to accept a call and reply to it."""
_IDLE_ROUND_SECONDS = 15e-6


class Classifier:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._batch_turn = asyncio.Lock()
        self._turn_left = _TURN_SECONDS

    async def classify(self, command: str, cwd: str = "") -> Evaluation:
        context = self._context
        policy = context.policy
        found = at_once(policy, command, cwd) or await context.helpers.run(classify, policy, command, cwd)
        context.metrics.count(found)
        return found

    async def classify_all(self, commands: Sequence[tuple[str, str]]) -> list[Evaluation]:
        """Classify each command and folder, all under one policy."""
        context = self._context
        policy, results, slow = context.policy, [ORDINARY] * len(commands), list[int]()
        await self._in_turns(_quick_results(policy, commands, results, slow))
        if slow:
            late = await context.helpers.run(classify_each, policy, [commands[at] for at in slow])
            for at, found in zip(slow, late, strict=True):
                results[at] = found
        context.metrics.count_all(results)
        return results

    async def _in_turns(self, steps: Iterator[None]) -> None:
        is_done = False
        while not is_done:
            async with self._batch_turn:
                began = perf_counter()
                turn_ends = began + self._turn_left
                for _ in steps:
                    if perf_counter() > turn_ends:
                        break
                else:
                    is_done = True
                self._turn_left -= perf_counter() - began
                if self._turn_left <= 0:
                    self._turn_left = _TURN_SECONDS
                    await _let_others_run()

    async def classify_in_place(self, policy: Policy, command: str, cwd: str) -> Evaluation:
        """With the git aliases of the repositories in which the command would run."""
        check_command(command, cwd)
        request, facts = Request(Command(command), cwd), dict[Question, Answer]()
        while (evaluation := await self._evaluate(policy, request, facts, len(command))).questions:
            facts |= await asyncio.to_thread(evidence.answer, evaluation.questions)
        return evaluation

    async def _evaluate(self, policy: Policy, request: Request, facts: Facts, length: int) -> Evaluation:
        if length <= LONG_TEXT:
            with suppress(NotQuickError):
                return evaluate(policy, request, facts, quick=True)
        return await self._context.helpers.run(evaluate, policy, request, facts)


async def _let_others_run() -> None:
    """Go round the event loop until a call could have been served, or nothing is found to do."""
    idle_rounds = 0
    for _ in range(_STEPS_OF_A_CALL):
        began = perf_counter()
        await asyncio.sleep(0)
        idle_rounds = idle_rounds + 1 if perf_counter() - began < _IDLE_ROUND_SECONDS else 0
        if idle_rounds == 2:
            return


def _quick_results(
    policy: Policy, commands: Sequence[tuple[str, str]], results: list[Evaluation], slow: list[int]
) -> Iterator[None]:
    """Fill in `results`, or else add to `slow`, a step at a time. Screening all first keeps caches warm."""
    for cwd in {cwd for _, cwd in commands}:
        check_command("", cwd)
        yield
    is_ordinary, suspects = policy.rules.screen.is_ordinary, []
    for at, (command, cwd) in enumerate(commands):
        if not is_ordinary(command, cwd):  # Bad input is never ordinary.
            try:
                check_command(command, cwd)
            except InterlockError as error:
                raise fields.invalid(f"in `requests[{at}]`, {error}") from None
            suspects.append(at)
        yield
    for at in suspects:
        if found := _read_at_once(policy, *commands[at]):
            results[at] = found
        else:
            slow.append(at)
        yield


def at_once(policy: Policy, command: str, cwd: str) -> Evaluation | None:
    """The classification, unless it would take long."""
    check_command(command, cwd)
    return ORDINARY if policy.rules.screen.is_ordinary(command, cwd) else _read_at_once(policy, command, cwd)


def _read_at_once(policy: Policy, command: str, cwd: str) -> Evaluation | None:
    try:
        return classify(policy, command, cwd, quick=True) if len(command) <= LONG_TEXT else None
    except NotQuickError:
        return None


def check_command(command: str, cwd: str) -> None:
    fields.optional("command", command, MAX_COMMAND_LENGTH)
    if not command.isascii() and len(command.encode()) > MAX_COMMAND_LENGTH:
        raise fields.invalid("`command` is over 1 MiB as UTF-8; shorten it")
    fields.optional("cwd", cwd, fields.MAX_PATH)

"""Classifying commands so that no caller holds up another. What is quick to read is read on the spot."""

import asyncio
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeVar

from interlock import evidence
from interlock.app.context import Context
from interlock.app.helpers import LONG_TEXT, classify_each
from interlock.policy import fields
from interlock.policy.policy import Policy
from interlock.policy.verdicts import ORDINARY, Classification
from interlock.shell.limits import MAX_COMMAND_LENGTH, NotQuickError

R = TypeVar("R")

_TURN_SECONDS = 0.001
"""How long batches may keep the event loop before other callers get a turn."""
_STEPS_OF_A_CALL = 12
"""How many times the event loop goes round to accept a call and reply to it."""


class Classifier:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._batch_turn = asyncio.Lock()

    async def classify(self, command: str, cwd: str = "") -> Classification:
        context = self._context
        policy = context.policy
        found = at_once(policy, command, cwd) or await context.helpers.run(
            Policy.classify, policy, command, cwd
        )
        context.metrics.count(found)
        return found

    async def classify_all(self, commands: Iterable[tuple[str, str]]) -> list[Classification]:
        """Classify each command and folder, all under one policy."""
        context, remaining = self._context, iter(commands)
        policy, results, slow = context.policy, list[Classification | None](), []
        is_done = False
        while not is_done:
            async with self._batch_turn:
                turn_ends = time.perf_counter() + _TURN_SECONDS
                for command, cwd in remaining:
                    results.append(found := at_once(policy, command, cwd))
                    if found is None:
                        slow.append((command, cwd))
                    if time.perf_counter() > turn_ends:
                        break
                else:
                    is_done = True
                for _ in range(_STEPS_OF_A_CALL):
                    await asyncio.sleep(0)
        late = iter(await context.helpers.run(classify_each, policy, slow) if slow else ())
        classified = [found or next(late) for found in results]
        context.metrics.count_all(classified)
        return classified

    async def classify_in_place(self, policy: Policy, command: str, cwd: str) -> Classification:
        """With the git aliases of the repositories in which the command would run."""
        check_command(command, cwd)
        folders = await self._read(Policy.alias_folders, policy, command, cwd)
        aliases = await asyncio.to_thread(evidence.git_aliases, folders) if folders else None
        return await self._read(Policy.classify, policy, command, cwd, aliases)

    async def _read(self, work: Callable[..., R], policy: Policy, command: str, *more: object) -> R:
        if len(command) <= LONG_TEXT:
            with suppress(NotQuickError):
                return work(policy, command, *more, quick=True)
        return await self._context.helpers.run(work, policy, command, *more)


def at_once(policy: Policy, command: str, cwd: str) -> Classification | None:
    """The classification, unless it would take long."""
    check_command(command, cwd)
    if len(command) > LONG_TEXT:
        return ORDINARY if policy.rules.screen.is_ordinary(command, cwd) else None
    try:
        return policy.classify(command, cwd, quick=True)
    except NotQuickError:
        return None


def check_command(command: str, cwd: str) -> None:
    fields.optional("command", command, MAX_COMMAND_LENGTH)
    fields.optional("cwd", cwd, fields.MAX_PATH)

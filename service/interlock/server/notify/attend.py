"""Running one task for each pending prompt, for as long as it is pending."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress

import structlog

from interlock.app.service import Interlock
from interlock.model.errors import InterlockError
from interlock.model.prompts import Prompt, PromptState

_REOPEN_AFTER = 1

log = structlog.get_logger()


async def attend(service: Interlock, handle: Callable[[Prompt], Awaitable[None]]) -> None:
    """Until cancelled, call `handle` once for each prompt, and cancel the call when the prompt ends.

    Meanwhile a reviewer counts as reachable, so agents wait for an answer.
    """
    tasks: dict[str, asyncio.Task[None]] = {}

    async def run(prompt: Prompt) -> None:
        try:
            await handle(prompt)
        except Exception:
            log.exception("could not tell the reviewer; the prompt is in the inbox", prompt=prompt.id)

    async def watch() -> None:
        unconfirmed = set(tasks)  # these may have ended while no watch was open
        async with aclosing(service.prompts.watch()) as prompts:
            async for prompt in prompts:
                if prompt is None:
                    while unconfirmed:
                        tasks.pop(unconfirmed.pop()).cancel()
                elif prompt.state is PromptState.PENDING:
                    unconfirmed.discard(prompt.id)
                    tasks[prompt.id] = tasks.get(prompt.id) or group.create_task(run(prompt))
                elif prompt.id in tasks:
                    tasks.pop(prompt.id).cancel()

    async with asyncio.TaskGroup() as group:
        while True:
            with suppress(InterlockError):
                await watch()
            await asyncio.sleep(_REOPEN_AFTER)

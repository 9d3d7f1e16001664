"""Running one task for each pending prompt, for as long as it is pending."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, suppress

from interlock.app.credentials import Principal
from interlock.app.service import Interlock
from interlock.model.errors import InterlockError
from interlock.model.prompts import Prompt, PromptState

Handler = Callable[[Prompt], Awaitable[None]]

_REOPEN_AFTER_SECONDS = 1

log = logging.getLogger(__name__)


async def for_each_pending(service: Interlock, handle: Handler, reviewer: Principal | None = None) -> None:
    """Until cancelled, call `handle` once for each prompt, and cancel the call when the prompt ends.

    Meanwhile `reviewer`, or without one anybody, counts as reachable, so agents wait for an answer.
    """
    tasks: dict[str, asyncio.Task[None]] = {}
    async with asyncio.TaskGroup() as group:
        while True:
            with suppress(InterlockError):
                async with aclosing(service.prompts.watch(reviewer)) as prompts:
                    await _follow(prompts, handle, group, tasks)
            await asyncio.sleep(_REOPEN_AFTER_SECONDS)


async def _follow(
    prompts: AsyncIterator[Prompt | None],
    handle: Handler,
    group: asyncio.TaskGroup,
    tasks: dict[str, asyncio.Task[None]],
) -> None:
    unconfirmed = set(tasks)  # These may have ended while no watch was open.
    async for prompt in prompts:
        if prompt is None:
            while unconfirmed:
                tasks.pop(unconfirmed.pop()).cancel()
            continue
        unconfirmed.discard(prompt.id)
        is_pending = prompt.state is PromptState.PENDING
        if is_pending and prompt.id not in tasks:
            tasks[prompt.id] = group.create_task(_handle_or_log(handle, prompt))
        elif not is_pending and prompt.id in tasks:
            tasks.pop(prompt.id).cancel()


async def _handle_or_log(handle: Handler, prompt: Prompt) -> None:
    try:
        await handle(prompt)
    except Exception:
        log.exception("could not tell the reviewer; the prompt is in the inbox", extra={"prompt": prompt.id})

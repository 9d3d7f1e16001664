"""Waiting for a prompt to end."""

from interlock.app import lifecycle
from interlock.app.board import Listener
from interlock.app.context import Context
from interlock.app.credentials import Principal
from interlock.model.prompts import Prompt, PromptState
from interlock.store import prompts
from interlock.store.transaction import Transaction, clock

_OVERDUE_AFTER = 2


async def next_state(context: Context, agent: Principal, listener: Listener, prompt: Prompt) -> Prompt:
    """Return the prompt once it has ended, or unchanged when a heartbeat is due."""
    board = context.board
    if listener.prompt_id is None:
        board.follow(listener, prompt.id)
        # Its end may have been delivered between the read that found it pending and this moment.
        if board.version > prompt.version:
            latest = lifecycle.found(await context.store.read(prompts.get, prompt.id), prompt.id)
            if latest.state is not PromptState.PENDING:
                return latest
    ended = await board.receive(listener)
    context.credentials.confirm(agent)
    if ended:
        return ended[0]
    if clock() > prompt.deadline + _OVERDUE_AFTER:
        # It should have timed out by now. If the database is down, this ends the wait with that error.
        return await context.store.write(_settle, context, prompt.id)
    return prompt


def _settle(tx: Transaction, context: Context, prompt_id: str) -> Prompt:
    prompt = lifecycle.found(prompts.get(tx.connection, prompt_id), prompt_id)
    return lifecycle.settled(tx, context.policy, prompt)

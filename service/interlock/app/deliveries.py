"""Telling a hook event that is delivered twice from a command that is run twice.

One tool call can reach several hook entries: the user's and the project's, or Claude Code's as loaded by
another agent. They share no id. But an entry sees each call once, so the same command at another entry is
the same call, and the same command at the same entry is a new one.

INVARIANT: a call id is given to one delivery for each entry, so an approval passes each entry only once.
"""

from dataclasses import dataclass

from interlock.app import sessions
from interlock.app.credentials import Principal
from interlock.app.guard import CommandRequest
from interlock.app.service import Interlock
from interlock.model import fields
from interlock.model.evaluation import Verdict
from interlock.model.prompts import command_digest
from interlock.store import prompts
from interlock.store.prompts import Receipt
from interlock.store.transaction import Transaction

_MADE_UP = "hook-"


@dataclass(frozen=True, slots=True)
class Delivery:
    entry: str
    """Names the hook entry that the event came through."""
    id: str
    """The same only for the same event: the agent's call id or timestamp, or else the hook run's own id."""


async def is_ordinary(service: Interlock, request: CommandRequest) -> bool:
    """Whether `Guard.authorize` would pass the command with no call id and no state."""
    found = await service.classifier.classify_in_place(service.policy, request.command, request.cwd)
    if found.verdict is Verdict.ALLOW:
        service.metrics.count(found)  # any other verdict is counted when it is authorized
    return found.verdict is Verdict.ALLOW


async def call_id(service: Interlock, agent: Principal, request: CommandRequest, delivery: Delivery) -> str:
    """The id under which to authorize a delivery. `request.call_id` is the agent's own, if it has one."""
    fields.session_id(request.session_id)
    fields.optional("tool_call_id", request.call_id, fields.MAX_CALL_ID)
    fields.optional("timestamp", delivery.id, fields.MAX_CALL_ID)
    command = fields.digest(request.session_id, command_digest(request.command, request.cwd))
    return await service.store.write(_identify, agent, request, command, delivery)


def _identify(tx: Transaction, agent: Principal, request: CommandRequest, command: str, one: Delivery) -> str:
    sessions.claim(tx, agent, request.session_id)
    delivered = fields.digest("delivered", command, one.entry, one.id)
    if earlier := prompts.get_receipt(tx.connection, delivered):
        return earlier.subject_id

    def passed(call: str) -> str:
        return fields.digest("passed", command, one.entry, call)

    newest = fields.digest("newest", command)
    call = request.call_id or _MADE_UP + delivered[:24]
    if latest := prompts.get_receipt(tx.connection, newest):
        may_be_same = not request.call_id or latest.subject_id.startswith(_MADE_UP)
        if may_be_same and not prompts.get_receipt(tx.connection, passed(latest.subject_id)):
            call = latest.subject_id
    for key in (delivered, passed(call), newest):
        prompts.save_receipt(tx, Receipt(key, call))
    return call

"""Telling a hook event that is delivered twice from a command that is run twice.

One tool call can reach several hook entries: the user's and the project's, or Claude Code's as loaded by
another agent. They share no id. But an entry sees each call once, so the same command at another entry is
the same call, and the same command at the same entry is a new one.

INVARIANT: a call id is given to one delivery for each entry, so an approval passes each entry only once.
"""

from dataclasses import dataclass

from interlock.model import fields
from interlock.store import receipts
from interlock.store.receipts import Receipt
from interlock.store.transaction import Transaction

_MADE_UP = "hook-"
"""How a call id starts that the service chose, because the agent gave none."""
_MADE_UP_LENGTH = 24


@dataclass(frozen=True, slots=True)
class Delivery:
    entry: str
    """Names the hook entry that the event came through."""
    id: str
    """The same only for the same event: the agent's call id or timestamp, or else the hook run's own id."""


def identify(tx: Transaction, delivery: Delivery, session_id: str, command_digest: str, given_id: str) -> str:
    """The call id under which to authorize a delivery. `given_id` is the agent's own, if it has one."""
    command = fields.digest(session_id, command_digest)
    delivered_key = fields.digest("delivered", command, delivery.entry, delivery.id)
    if earlier := receipts.get(tx.connection, delivered_key):
        return earlier.subject_id

    def passed_key(call_id: str) -> str:
        return fields.digest("passed", command, delivery.entry, call_id)

    newest_key = fields.digest("newest", command)
    call_id = given_id or _MADE_UP + delivered_key[:_MADE_UP_LENGTH]
    if newest := receipts.get(tx.connection, newest_key):
        may_be_same_call = not given_id or newest.subject_id.startswith(_MADE_UP)
        if may_be_same_call and not receipts.get(tx.connection, passed_key(newest.subject_id)):
            call_id = newest.subject_id
    for key in (delivered_key, passed_key(call_id), newest_key):
        receipts.save(tx, Receipt(key, call_id))
    return call_id

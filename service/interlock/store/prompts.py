"""Prompts, and the calls that led to them."""

from collections.abc import Iterable
from typing import Any

import msgspec
from sqlalchemy import (
    Connection,
    Executable,
    bindparam,
    delete,
    exists,
    func,
    insert,
    literal_column,
    select,
    text,
    update,
)

from interlock.model.prompts import Grant, Prompt, PromptState
from interlock.store.tables import calls, head, prompts
from interlock.store.transaction import Transaction

PAGE = 200

_column = prompts.c
_NAMES = [str(column.name) for column in prompts.columns]
_IS_PENDING = _column.state == PromptState.PENDING.value
_IS_APPROVED = _column.state == PromptState.APPROVED.value
_IN_SESSION = _column.session_id == bindparam("session")
_IS_USABLE = (_column.grant == Grant.UNUSED.value) & (_column.expires_at > bindparam("now"))

_BY_ID = select(prompts).where(_column.id == bindparam("prompt"))
_CHANGED = select(prompts).where(_column.version > bindparam("after")).order_by(_column.version).limit(PAGE)
_PENDING = select(_column.id).where(_IS_PENDING).order_by(_column.version)
_BY_IDS = select(prompts).where(_column.id.in_(bindparam("ids", expanding=True)))
_OVERDUE = select(prompts).where(_IS_PENDING, _column.deadline <= bindparam("now")).limit(PAGE)
_USABLE = select(prompts).where(_IN_SESSION, _IS_APPROVED, _IS_USABLE).order_by(_column.version)
_LIVE_FOR_COMMAND = select(prompts).where(
    _IN_SESSION,
    _column.state.in_([literal_column("'pending'"), literal_column("'approved'")]),
    _column.command_digest == bindparam("digest"),
    _column.grant.is_(None) | _IS_USABLE,
)
_COUNT_PENDING = select(func.count()).where(_IN_SESSION, _IS_PENDING)
_PULSE = select(
    head.c.prompt_version,
    head.c.token_version,
    select(func.min(_column.deadline)).where(_IS_PENDING).scalar_subquery(),
)
_ADD = insert(prompts)
_CHANGE = update(prompts).where(_column.id == bindparam("prompt"))
_CALL = select(calls).where(calls.c.key == bindparam("key"))
_SAVE_CALL = text(
    "INSERT INTO calls (key, fingerprint, subject_id, recorded_at, allowed_at)"
    " VALUES (:key, :fingerprint, :subject_id, :recorded_at, :allowed_at) ON CONFLICT (key) DO UPDATE"
    " SET subject_id = excluded.subject_id, recorded_at = excluded.recorded_at,"
    " allowed_at = excluded.allowed_at"
)


class Receipt(msgspec.Struct, frozen=True):
    key: str
    subject_id: str = ""
    """The prompt or departure that it led to."""
    fingerprint: str = ""
    allowed_at: float | None = None


class Pulse(msgspec.Struct, frozen=True):
    """All that a server polls for."""

    prompt_version: int
    token_version: int
    next_deadline: float | None


def pulse(connection: Connection) -> Pulse:
    return Pulse(*connection.execute(_PULSE).one())


def get(connection: Connection, prompt_id: str) -> Prompt | None:
    return next(iter(_fetch(connection, _BY_ID, prompt=prompt_id)), None)


def changed(connection: Connection, after: int) -> list[Prompt]:
    """A page of the prompts that have appeared, changed or ended since version `after`."""
    return _fetch(connection, _CHANGED, after=after)


def pending_ids(connection: Connection, session_id: str = "") -> list[str]:
    """Oldest first."""
    query = _PENDING.where(_IN_SESSION) if session_id else _PENDING
    return list(connection.execute(query, {"session": session_id}).scalars())


def get_many(connection: Connection, ids: Iterable[str]) -> list[Prompt]:
    return _fetch(connection, _BY_IDS, ids=list(ids))


def overdue(connection: Connection, now: float) -> list[Prompt]:
    return _fetch(connection, _OVERDUE, now=now)


def usable(connection: Connection, session_id: str, now: float) -> list[Prompt]:
    """A session's approvals that are neither used, lapsed nor revoked."""
    return _fetch(connection, _USABLE, session=session_id, now=now)


def live_for_command(connection: Connection, session_id: str, digest: str, now: float) -> list[Prompt]:
    """A command's pending prompts and usable approvals."""
    return _fetch(connection, _LIVE_FOR_COMMAND, session=session_id, digest=digest, now=now)


def count_pending(connection: Connection, session_id: str) -> int:
    return connection.execute(_COUNT_PENDING, {"session": session_id}).scalar_one()


def add(tx: Transaction, prompt: Prompt) -> Prompt:
    tx.head.prompt_version += 1
    prompt = msgspec.structs.replace(prompt, version=tx.head.prompt_version)
    tx.write(_ADD, _encoded(msgspec.structs.asdict(prompt)))
    tx.changed_prompts.append(prompt)
    return prompt


def change(tx: Transaction, prompt: Prompt, **values: Any) -> Prompt:
    tx.write(_CHANGE, _encoded({"prompt": prompt.id, **values}))
    return msgspec.structs.replace(prompt, **values)


def announce(tx: Transaction, prompt: Prompt, **values: Any) -> Prompt:
    """Make a change that those who watch the prompt must hear of."""
    tx.head.prompt_version += 1
    prompt = change(tx, prompt, version=tx.head.prompt_version, **values)
    tx.changed_prompts.append(prompt)
    return prompt


def end(tx: Transaction, prompt: Prompt, state: PromptState, **values: Any) -> Prompt:
    """Move a pending prompt to its final state."""
    return announce(tx, prompt, state=state, ended_at=tx.now, **values)


def get_receipt(connection: Connection, key: str) -> Receipt | None:
    row = connection.execute(_CALL, {"key": key}).first() if key else None
    return Receipt(row.key, row.subject_id, row.fingerprint, row.allowed_at) if row else None


def save_receipt(tx: Transaction, call: Receipt) -> None:
    """A call with no key cannot be repeated, and is not kept."""
    if call.key:
        tx.write(_SAVE_CALL, {**msgspec.structs.asdict(call), "recorded_at": tx.now})


def prune(tx: Transaction, before: float, calls_before: float) -> bool:
    """Delete a page of finished prompts and of the calls that outlived theirs. Say if there may be more."""
    lapsed = func.coalesce(_column.expires_at, 0) < tx.now
    spent = _column.grant != Grant.UNUSED.value
    old = select(_column.id).where(_column.ended_at < before, lapsed | spent).limit(PAGE)
    has_prompt = exists().where(_column.id == calls.c.subject_id)
    stale = select(calls.c.key).where(calls.c.recorded_at < calls_before, ~has_prompt).limit(PAGE)
    deleted = (
        tx.write(delete(prompts).where(_column.id.in_(old))),
        tx.write(delete(calls).where(calls.c.key.in_(stale))),
    )
    return PAGE in deleted


def _fetch(connection: Connection, query: Executable, **parameters: object) -> list[Prompt]:
    rows = [dict(zip(_NAMES, row, strict=True)) for row in connection.execute(query, parameters)]
    for row in rows:
        row["question"] = msgspec.json.decode(row["question"])
    return sorted(msgspec.convert(rows, list[Prompt]), key=lambda prompt: prompt.version)


def _encoded(values: dict[str, Any]) -> dict[str, Any]:
    if "question" in values:
        values["question"] = msgspec.json.encode(values["question"]).decode()
    return values

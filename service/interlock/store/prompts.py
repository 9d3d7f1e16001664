"""Prompts, each with the grant that its approval made."""

from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
from sqlalchemy import Connection, Executable, bindparam, delete, exists, func, insert, select, text

from interlock.model.prompts import Prompt, PromptState
from interlock.store import grants as stored_grants
from interlock.store.rows import PROMPT_FIELDS, PROMPT_JSON_FIELDS, prompts_in
from interlock.store.searching import in_project
from interlock.store.tables import decisions, grants, prompts
from interlock.store.transaction import Transaction

PAGE = 200

_column = prompts.c
_COLUMNS = [*(_column[name] for name in PROMPT_FIELDS), *stored_grants.COLUMNS]

_IS_PENDING = _column.state == PromptState.PENDING.value
_IN_SESSION = _column.session_id == bindparam("session")
_FOR_COMMAND = _column.command_digest == bindparam("digest")
_IS_DECLARED = text("declared_action <> ''")
_ITS_GRANT = grants.c.prompt_id == _column.id

_PROMPTS = select(*_COLUMNS).outerjoin_from(prompts, grants, _ITS_GRANT)
_APPROVALS = select(*_COLUMNS).join_from(grants, prompts, _ITS_GRANT).where(stored_grants.IS_OPEN)
_STANDING = _APPROVALS.where(grants.c.holder.is_not(None))

_BY_IDS = _PROMPTS.where(_column.id.in_(bindparam("ids", expanding=True))).order_by(_column.version)
_BY_ID = _PROMPTS.where(_column.id == bindparam("prompt"))
_CHANGED = _PROMPTS.where(_column.version > bindparam("after")).order_by(_column.version).limit(PAGE)
_OVERDUE = _PROMPTS.where(_IS_PENDING, _column.deadline <= bindparam("now")).limit(PAGE)
_LIVE_FOR_COMMAND = _PROMPTS.where(
    _IN_SESSION, text("prompts.state IN ('pending', 'approved')"), _FOR_COMMAND, stored_grants.IS_OPEN
).order_by(_column.version)
_HELD_BY = _STANDING.where(grants.c.holder.in_(bindparam("holders", expanding=True)))
_DECLARED = _PROMPTS.where(_IS_DECLARED)
_LAST_DECLARED = (
    _DECLARED.where(_IN_SESSION, _column.declared_action == bindparam("action"))
    .order_by(_column.version.desc())
    .limit(1)
)
_PENDING_IDS = select(_column.id).where(_IS_PENDING).order_by(_column.created_at, _column.version)
_COUNT_PENDING = select(func.count()).where(_IN_SESSION, _IS_PENDING)
NEXT_DEADLINE = select(func.min(_column.deadline)).where(_IS_PENDING).scalar_subquery()
_ADD = insert(prompts)


def get(connection: Connection, prompt_id: str) -> Prompt | None:
    return next(iter(_fetch(connection, _BY_ID, prompt=prompt_id)), None)


def get_many(connection: Connection, ids: Sequence[str]) -> list[Prompt]:
    """In the order of `ids`."""
    by_id = {prompt.id: prompt for prompt in _fetch(connection, _BY_IDS, ids=ids)}
    return [by_id[prompt_id] for prompt_id in ids if prompt_id in by_id]


def changed(connection: Connection, after: int) -> list[Prompt]:
    """A page of the prompts that have appeared, changed or ended since version `after`."""
    return _fetch(connection, _CHANGED, after=after)


def pending_ids(connection: Connection, session_id: str = "") -> list[str]:
    """Oldest first."""
    query = _PENDING_IDS.where(_IN_SESSION) if session_id else _PENDING_IDS
    return list(connection.execute(query, {"session": session_id}).scalars())


def count_pending(connection: Connection, session_id: str) -> int:
    return connection.execute(_COUNT_PENDING, {"session": session_id}).scalar_one()


def overdue(connection: Connection, now: float) -> list[Prompt]:
    return _fetch(connection, _OVERDUE, now=now)


def live_for_command(connection: Connection, session_id: str, digest: str, now: float) -> list[Prompt]:
    """The open prompts and usable approvals for one action in one folder, oldest first."""
    found = _fetch(connection, _LIVE_FOR_COMMAND, session=session_id, digest=digest)
    return [prompt for prompt in found if prompt.is_open(now) or prompt.is_usable(now)]


def standing_for(connection: Connection, holders: Sequence[str], now: float) -> list[Prompt]:
    """The usable standing approvals of these holders."""
    return _usable(_fetch(connection, _HELD_BY, holders=holders), now)


def standing_page(
    connection: Connection, session_id: str, project: str, before: int | None, limit: int
) -> list[Prompt]:
    """Standing approvals that have not ended, newest first, from before a position in the log."""
    # Ordering by the bare key would have the database walk every grant, and not the index of standing ones.
    query = _STANDING.order_by((grants.c.position + 0).desc()).limit(limit)
    if session_id:
        query = query.where(grants.c.session_id == session_id)
    if project:
        query = query.join(decisions, decisions.c.position == grants.c.position)
        query = query.where(in_project(connection, "decisions.project", project))
    if before is not None:
        query = query.where(grants.c.position < before)
    return _fetch(connection, query)


def declared(connection: Connection) -> list[Prompt]:
    """Every prompt in which an agent asked under a gate that no rule raised, oldest first."""
    return sorted(_fetch(connection, _DECLARED), key=lambda prompt: prompt.version)


def last_declared(connection: Connection, session_id: str, action: str) -> Prompt | None:
    return next(iter(_fetch(connection, _LAST_DECLARED, session=session_id, action=action)), None)


def add(tx: Transaction, prompt: Prompt) -> Prompt:
    tx.head.prompt_version += 1
    prompt = msgspec.structs.replace(prompt, version=tx.head.prompt_version)
    tx.write(_ADD, _encoded(msgspec.structs.asdict(prompt)))
    tx.changed_prompts.append(prompt)
    return prompt


def change(tx: Transaction, prompt: Prompt, **values: Any) -> Prompt:
    """Change a prompt, and tell those who watch it."""
    tx.head.prompt_version += 1
    values["version"] = tx.head.prompt_version
    tx.update(prompts, prompt.id, _encoded(values))
    prompt = msgspec.structs.replace(prompt, **values)
    tx.changed_prompts.append(prompt)
    return prompt


def end(tx: Transaction, prompt: Prompt, state: PromptState, **values: Any) -> Prompt:
    """Move a pending prompt to its final state."""
    return change(tx, prompt, state=state, ended_at=tx.now, **values)


def prune(tx: Transaction, before: float) -> bool:
    """Delete a page of old prompts that grant nothing any more. Say whether there may be more."""
    still_grants = exists().where(_ITS_GRANT, stored_grants.IS_OPEN)
    old = select(_column.id).where(_column.ended_at < before, ~still_grants).limit(PAGE).correlate(None)
    return tx.write(delete(prompts).where(_column.id.in_(old))) == PAGE


def _usable(approvals: Iterable[Prompt], now: float) -> list[Prompt]:
    return [approval for approval in approvals if approval.is_usable(now)]


def _fetch(connection: Connection, query: Executable, **parameters: object) -> list[Prompt]:
    return prompts_in(connection.execute(query, parameters))


def _encoded(values: dict[str, Any]) -> dict[str, Any]:
    """The columns for some fields of a prompt. Its grant has a table of its own."""
    return {
        name: msgspec.json.encode(value).decode() if name in PROMPT_JSON_FIELDS else value
        for name, value in values.items()
        if name != "grant"
    }

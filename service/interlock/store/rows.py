"""Turning rows back into the model's values. Like `plain_sql`, this stays quick to import."""

import time
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from interlock.model.decisions import Decision
from interlock.model.grants import Grant
from interlock.model.prompts import Prompt
from interlock.model.sessions import Session
from interlock.model.tokens import Token

Row = Sequence[Any]

PERIOD_SECONDS = 15 * 60
"""The stretch of time that one tally sums."""
DECISION_FIELDS = [name for name in Decision.__struct_fields__ if name != "grant_state"]
PROMPT_FIELDS = [name for name in Prompt.__struct_fields__ if name != "grant"]
PROMPT_JSON_FIELDS = ("question", "asker", "binding", "approvals")


def clock() -> float:
    """Whole milliseconds, which survive every conversion that a time goes through."""
    return time.time_ns() // 1_000_000 / 1_000


def decisions_in(rows: Iterable[Row]) -> list[Decision]:
    """Each row starts with the `DECISION_FIELDS`."""
    contents = [dict(zip(DECISION_FIELDS, row, strict=False)) for row in rows]
    for content in contents:
        content["tier"] = content["tier"] or None
        content["spans"] = msgspec.json.decode(content["spans"]) if content["spans"] else ()
    return msgspec.convert(contents, list[Decision])


def grant_in(row: Row) -> Grant:
    """The row starts with the fields of `Grant`."""
    return msgspec.convert(dict(zip(Grant.__struct_fields__, row, strict=False)), Grant)


def prompts_in(rows: Iterable[Row]) -> list[Prompt]:
    """Each row has the `PROMPT_FIELDS`, and then those of its grant, which are null if it has none."""
    contents = []
    for row in rows:
        content = dict(zip(PROMPT_FIELDS, row, strict=False))
        for name in PROMPT_JSON_FIELDS:
            content[name] = msgspec.json.decode(content[name])
        content["agent_is_waiting"] = bool(content["agent_is_waiting"])
        of_grant = row[len(PROMPT_FIELDS) :]
        if of_grant[0] is not None:
            content["grant"] = grant_in(of_grant)
        contents.append(content)
    return msgspec.convert(contents, list[Prompt])


def sessions_in(rows: Iterable[Row]) -> list[Session]:
    return msgspec.convert(
        [dict(zip(Session.__struct_fields__, row, strict=True)) for row in rows], list[Session]
    )


def tokens_in(rows: Iterable[Row]) -> list[Token]:
    contents = [dict(zip(Token.__struct_fields__, row, strict=True)) for row in rows]
    for content in contents:
        content["groups"] = msgspec.json.decode(content["groups"])
    return msgspec.convert(contents, list[Token])

"""Grants, roles, snapshots, and a log that says where and for whom. No existing log entry changes."""

import hashlib
from typing import Any

import msgspec
import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_DECLARED_REASON = "the agent asks for approval under this gate"


def upgrade() -> None:
    _widen_the_log()
    _tally_by_quarter_hour()
    _create_grants()
    _move_departures_to_grants()
    _move_approvals_to_grants()
    _widen_prompts()
    _widen_sessions()
    _widen_credentials()
    _create_presence_and_snapshots()


def _required(kind: Any, names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names.split()]


def _optional(kind: Any, names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=True) for name in names.split()]


def _add_text(table: str, names: str, default: str = "") -> None:
    for name in names.split():
        op.add_column(table, sa.Column(name, sa.Text(), nullable=False, server_default=default))


def _partial_index(name: str, table: str, columns: str, where: str, *, unique: bool = False) -> None:
    condition = sa.text(where)
    op.create_index(
        name, table, columns.split(), unique=unique, sqlite_where=condition, postgresql_where=condition
    )


def _widen_the_log() -> None:
    _add_text("decisions", "project cwd agent requester tool answer spans")
    op.add_column("decisions", sa.Column("hash_version", sa.Integer(), nullable=False, server_default="1"))
    _add_text("head", "policy_revision")


def _tally_by_quarter_hour() -> None:
    op.drop_table("tallies")
    op.create_table(
        "tallies",
        sa.Column("period", sa.Integer(), autoincrement=False, nullable=False),
        *_required(sa.Text(), "gate tier kind"),
        *_required(sa.BigInteger(), "entries decisions first_position last_position"),
        sa.PrimaryKeyConstraint("period", "gate", "tier", "kind"),
    )
    # SQLite's cast truncates and Postgres's rounds; only Postgres is sure to have floor().
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    period = "entry.recorded_at / 900" if is_sqlite else "floor(entry.recorded_at / 900)"
    op.execute(
        f"""
        INSERT INTO tallies (period, gate, tier, kind, entries, decisions, first_position, last_position)
        SELECT CAST({period} AS INTEGER), entry.base_gate, entry.tier, entry.kind,
            count(*), count(*) - count(earlier.position), min(entry.position), max(entry.position)
        FROM decisions AS entry
        LEFT JOIN decisions AS earlier ON earlier.position = entry.position - 1
            AND earlier.recorded_at = entry.recorded_at AND earlier.kind = entry.kind
            AND earlier.session_id = entry.session_id AND earlier.subject_id = entry.subject_id
            AND earlier.chosen = entry.chosen
        GROUP BY 1, 2, 3, 4
        """
    )


def _create_grants() -> None:
    position = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "grants",
        sa.Column("position", position, primary_key=True, autoincrement=False),
        *_required(sa.Text(), "session_id scope state"),
        *_required(sa.Double(), "granted_at"),
        *_required(sa.BigInteger(), "uses"),
        *_optional(sa.Double(), "ended_at expires_at"),
        *_optional(sa.Text(), "prompt_id holder request_key fingerprint"),
    )
    _partial_index("grants_open", "grants", "session_id position", "ended_at IS NULL")
    _partial_index("grants_by_expiry", "grants", "expires_at", "ended_at IS NULL AND expires_at IS NOT NULL")
    _partial_index("grants_standing", "grants", "holder", "ended_at IS NULL AND holder IS NOT NULL")
    _partial_index("grants_by_prompt", "grants", "prompt_id", "prompt_id IS NOT NULL", unique=True)
    _partial_index("grants_by_request", "grants", "request_key", "request_key IS NOT NULL", unique=True)


def _move_departures_to_grants() -> None:
    op.execute(
        """
        INSERT INTO grants
            (position, session_id, scope, state, granted_at, uses, ended_at, request_key, fingerprint)
        SELECT entry.position, entry.session_id, entry.scope,
            CASE WHEN ended_at IS NULL THEN 'open' ELSE 'ended' END,
            entry.recorded_at, 0, ended_at, request_key, fingerprint
        FROM departures JOIN decisions AS entry ON entry.position = departures.position
        """
    )
    op.drop_table("departures")


def _move_approvals_to_grants() -> None:
    op.execute(
        """
        INSERT INTO grants
            (position, session_id, scope, state, granted_at, uses, ended_at, expires_at, prompt_id)
        SELECT approval.position, session_id, 'once',
            CASE WHEN "grant" = 'unused' THEN 'open' ELSE "grant" END,
            ended_at,
            CASE WHEN "grant" = 'used' THEN 1 ELSE 0 END,
            CASE WHEN "grant" = 'unused' THEN NULL ELSE ended_at END,
            expires_at, id
        FROM prompts JOIN (
            SELECT subject_id, min(position) AS position FROM decisions
            WHERE kind = 'approval' GROUP BY subject_id
        ) AS approval ON approval.subject_id = prompts.id
        WHERE "grant" IS NOT NULL
        """
    )
    with op.batch_alter_table("prompts") as prompts:
        prompts.drop_column("grant")
        prompts.drop_column("expires_at")


def _widen_prompts() -> None:
    _add_text("prompts", "asker", "{}")
    _add_text("prompts", "binding", "null")
    _add_text("prompts", "approvals", "[]")
    _add_text("prompts", "declared_action")
    op.add_column(
        "prompts", sa.Column("agent_is_waiting", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    _partial_index("prompts_declared", "prompts", "session_id declared_action", "declared_action <> ''")

    connection = op.get_bind()
    change = sa.text(
        "UPDATE prompts SET asker = :asker, approvals = :approvals, declared_action = :action WHERE id = :id"
    )
    stored = sa.text(
        "SELECT prompts.id, question, state, reviewer, owner"
        " FROM prompts JOIN sessions ON sessions.id = prompts.session_id"
    )
    for prompt_id, question_json, state, reviewer, requester in connection.execute(stored).all():
        question = msgspec.json.decode(question_json)
        is_declared = any(finding["reason"] == _DECLARED_REASON for finding in question.get("findings", ()))
        values = {
            "id": prompt_id,
            "asker": _json({"requester": requester, "project": question.get("cwd", "")}),
            "approvals": _json([{"name": reviewer}] if state == "approved" else []),
            "action": hashlib.sha256(_json([question["command"]]).encode()).hexdigest()
            if is_declared
            else "",
        }
        connection.execute(change, values)


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _widen_sessions() -> None:
    _add_text("sessions", "agent project branch")
    op.add_column("sessions", sa.Column("last_active_at", sa.Double(), nullable=False, server_default="0"))
    op.execute(
        """
        UPDATE sessions SET last_active_at = coalesce(
            (SELECT recorded_at FROM decisions WHERE session_id = sessions.id ORDER BY position DESC LIMIT 1),
            opened_at
        )
        """
    )
    op.drop_index("sessions_by_age", "sessions")
    op.create_index("sessions_by_activity", "sessions", ["last_active_at", "id"])


def _widen_credentials() -> None:
    op.add_column("tokens", sa.Column("expires_at", sa.Double(), nullable=True))
    _add_text("tokens", "groups", "[]")
    _add_text("tokens", "owner")
    _add_text("sign_ins", "role", "reviewer")
    _add_text("sign_ins", "groups")


def _create_presence_and_snapshots() -> None:
    with op.batch_alter_table("head") as head:
        head.drop_column("reviewer_seen_at")
    op.create_table(
        "presence", sa.Column("reviewer", sa.Text(), primary_key=True), *_required(sa.Double(), "seen_at")
    )
    op.create_table(
        "snapshots",
        sa.Column("id", sa.Text(), primary_key=True),
        *_required(sa.Double(), "taken_at"),
        *_required(sa.Text(), "session_id project agent requester call"),
        *_required(sa.Boolean(), "held_by_server"),
    )
    op.create_index("snapshots_by_age", "snapshots", ["taken_at", "id"])

"""The schema as it is today. Times are seconds since the epoch."""

from typing import Any

from sqlalchemy import BigInteger, Column, Double, Index, Integer, MetaData, Table, Text, text

metadata = MetaData()

# On SQLite only a key declared INTEGER becomes the row id, which saves an index.
_Position = BigInteger().with_variant(Integer, "sqlite")


def _columns(kind: Any, names: str, *, nullable: bool = False) -> list[Column[Any]]:
    return [Column(name, kind, nullable=nullable) for name in names.split()]


def _partial_index(name: str, *columns: str, where: str, unique: bool = False) -> Index:
    return Index(name, *columns, unique=unique, sqlite_where=text(where), postgresql_where=text(where))


# One row. Every write locks it first, so its counters rise in the order of commits, with no gaps.
head = Table(
    "head",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    *_columns(BigInteger, "position prompt_version token_version"),
    *_columns(Text, "hash"),
    *_columns(Double, "reviewer_seen_at"),
)

# INVARIANT: the columns are the fields of `Decision`, in order, then `base_gate`.
decisions = Table(
    "decisions",
    metadata,
    *_columns(Double, "recorded_at"),
    Column("position", _Position, primary_key=True, autoincrement=False),
    *_columns(Text, "kind session_id gate tier default chosen why cost_if_wrong"),
    *_columns(Text, "approver", nullable=True),
    *_columns(Text, "actor scope slice tool_call_id revisit_when comment subject_id policy_revision"),
    *_columns(Text, "hash base_gate"),
    Index("decisions_by_session", "session_id", "position"),
    Index("decisions_by_gate", "base_gate", "position"),
    Index("decisions_by_tier", "tier", "position"),
)

# The log summed by UTC day. It also turns a range of dates into a range of positions.
tallies = Table(
    "tallies",
    metadata,
    Column("day", Integer, primary_key=True, autoincrement=False),
    *(Column(name, Text, primary_key=True) for name in ("gate", "tier", "kind")),
    *_columns(BigInteger, "entries first_position last_position"),
)

# INVARIANT: the columns are the fields of `Session`, in order.
sessions = Table(
    "sessions",
    metadata,
    Column("id", Text, primary_key=True),
    *_columns(Text, "owner"),
    *_columns(Double, "opened_at"),
    *_columns(Text, "phase"),
    *_columns(Text, "sizing", nullable=True),
    *_columns(Text, "active_slice jev_status"),
    *_columns(Double, "last_push_at", nullable=True),
    *_columns(BigInteger, "departure_bytes"),
    Index("sessions_by_age", "opened_at", "id"),
)

# What can change about a departure. The rest is in the log entry at the same position.
departures = Table(
    "departures",
    metadata,
    Column("position", _Position, primary_key=True, autoincrement=False),
    *_columns(Text, "session_id"),
    *_columns(Text, "request_key fingerprint", nullable=True),
    *_columns(Double, "ended_at", nullable=True),
    _partial_index("departures_open", "session_id", "position", where="ended_at IS NULL"),
    _partial_index("departures_by_request", "request_key", where="request_key IS NOT NULL", unique=True),
)

# INVARIANT: the columns are the fields of `Prompt`.
prompts = Table(
    "prompts",
    metadata,
    Column("id", Text, primary_key=True),
    *_columns(Text, "session_id state command_digest tool_call_id choice comment reviewer"),
    *_columns(BigInteger, "version"),
    *_columns(Double, "created_at deadline"),
    *_columns(Double, "ended_at expires_at", nullable=True),
    *_columns(Text, "grant", nullable=True),
    *_columns(Text, "markdown question"),
    Index("prompts_by_version", "version"),
    Index("prompts_by_deadline", "state", "deadline"),
    Index("prompts_by_session", "session_id", "state", "command_digest"),
    _partial_index("prompts_by_end", "ended_at", where="ended_at IS NOT NULL"),
)

# What a request id or a tool call id led to, so that repeating it is safe.
calls = Table(
    "calls",
    metadata,
    Column("key", Text, primary_key=True),
    *_columns(Text, "fingerprint subject_id"),
    *_columns(Double, "recorded_at"),
    *_columns(Double, "allowed_at", nullable=True),
    Index("calls_by_age", "recorded_at"),
)

tokens = Table(
    "tokens",
    metadata,
    Column("digest", Text, primary_key=True),
    *_columns(Text, "name role"),
    *_columns(Double, "created_at"),
    *_columns(Double, "revoked_at", nullable=True),
)

# Which issue, run and stage each Pi session id was built from.
run_ids = Table("run_ids", metadata, Column("id", Text, primary_key=True), *_columns(Text, "claimant"))

# The inbox's sign-in links and signed-in browsers.
sign_ins = Table(
    "sign_ins",
    metadata,
    Column("digest", Text, primary_key=True),
    *_columns(Text, "kind reviewer token_digest"),
    *_columns(Double, "expires_at"),
)

# Leases on telling a human about a prompt.
notices = Table(
    "notices",
    metadata,
    Column("key", Text, primary_key=True),
    *_columns(Double, "held_until"),
    Index("notices_by_age", "held_until"),
)

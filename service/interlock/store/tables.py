"""The schema as it is today. Times are seconds since the epoch."""

from typing import Any

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, MetaData, Table, Text, text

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
    *_columns(Text, "hash policy_revision"),
)

# A column for each field of `Decision` but `grant_state`. An entry with no tier has an empty one.
decisions = Table(
    "decisions",
    metadata,
    *_columns(Double, "recorded_at"),
    Column("position", _Position, primary_key=True, autoincrement=False),
    *_columns(Text, "kind session_id gate tier default chosen why cost_if_wrong"),
    *_columns(Text, "approver", nullable=True),
    *_columns(Text, "actor scope slice tool_call_id revisit_when comment subject_id policy_revision"),
    *_columns(Text, "project cwd agent requester tool answer spans"),
    *_columns(Text, "hash base_gate"),
    *_columns(Integer, "hash_version"),
    Index("decisions_by_session", "session_id", "position"),
    Index("decisions_by_gate", "base_gate", "position"),
    Index("decisions_by_tier", "tier", "position"),
)

# The log summed by quarter of an hour, since in every time zone a day starts on one.
# It also turns a range of times into a range of positions. A decision counts under its first entry.
tallies = Table(
    "tallies",
    metadata,
    Column("period", Integer, primary_key=True, autoincrement=False),
    *(Column(name, Text, primary_key=True) for name in ("gate", "tier", "kind")),
    *_columns(BigInteger, "entries decisions first_position last_position"),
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
    *_columns(Text, "agent project branch"),
    *_columns(Double, "last_active_at"),
    Index("sessions_by_activity", "last_active_at", "id"),
)

# What can change about an approval or a departure. The rest is in the log entry at the same position.
grants = Table(
    "grants",
    metadata,
    Column("position", _Position, primary_key=True, autoincrement=False),
    *_columns(Text, "session_id scope state"),
    *_columns(Double, "granted_at"),
    *_columns(BigInteger, "uses"),
    *_columns(Double, "ended_at expires_at", nullable=True),
    # An approval has a prompt. If it is a standing one, `holder` identifies who may use it, and where.
    *_columns(Text, "prompt_id holder", nullable=True),
    # A departure has these if its request had an id.
    *_columns(Text, "request_key fingerprint", nullable=True),
    _partial_index("grants_open", "session_id", "position", where="ended_at IS NULL"),
    _partial_index("grants_by_expiry", "expires_at", where="ended_at IS NULL AND expires_at IS NOT NULL"),
    _partial_index("grants_standing", "holder", where="ended_at IS NULL AND holder IS NOT NULL"),
    _partial_index("grants_by_prompt", "prompt_id", where="prompt_id IS NOT NULL", unique=True),
    _partial_index("grants_by_request", "request_key", where="request_key IS NOT NULL", unique=True),
)

# INVARIANT: the columns are the fields of `Prompt` but `grant`.
prompts = Table(
    "prompts",
    metadata,
    Column("id", Text, primary_key=True),
    *_columns(Text, "session_id state command_digest tool_call_id choice comment reviewer"),
    *_columns(BigInteger, "version"),
    *_columns(Double, "created_at deadline"),
    *_columns(Double, "ended_at", nullable=True),
    *_columns(Text, "markdown question asker binding approvals declared_action"),
    *_columns(Boolean, "agent_is_waiting"),
    Index("prompts_by_version", "version"),
    Index("prompts_by_deadline", "state", "deadline"),
    Index("prompts_by_session", "session_id", "state", "command_digest"),
    _partial_index("prompts_by_end", "ended_at", where="ended_at IS NOT NULL"),
    _partial_index("prompts_declared", "session_id", "declared_action", where="declared_action <> ''"),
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

# INVARIANT: the columns are the fields of `Token`, in order.
tokens = Table(
    "tokens",
    metadata,
    Column("digest", Text, primary_key=True),
    *_columns(Text, "name role"),
    *_columns(Double, "created_at"),
    *_columns(Double, "revoked_at expires_at", nullable=True),
    *_columns(Text, "groups owner"),
)

# Which issue, run and stage each Pi session id was built from.
run_ids = Table("run_ids", metadata, Column("id", Text, primary_key=True), *_columns(Text, "claimant"))

# The inbox's sign-in links and signed-in browsers.
sign_ins = Table(
    "sign_ins",
    metadata,
    Column("digest", Text, primary_key=True),
    *_columns(Text, "kind reviewer token_digest"),
    Column("role", Text, nullable=False, server_default="reviewer"),
    Column("groups", Text, nullable=False, server_default=""),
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

# When each reviewer was last attached, on any replica.
presence = Table(
    "presence",
    metadata,
    Column("reviewer", Text, primary_key=True),
    *_columns(Double, "seen_at"),
)

# INVARIANT: the columns are the fields of `SnapshotRecord`.
snapshots = Table(
    "snapshots",
    metadata,
    Column("id", Text, primary_key=True),
    *_columns(Double, "taken_at"),
    *_columns(Text, "session_id project agent requester call"),
    *_columns(Boolean, "held_by_server"),
    Index("snapshots_by_age", "taken_at", "id"),
)

"""What the service knows of snapshots and undos. The saved files stay on the machine that saved them."""

import msgspec


class SnapshotLabel(msgspec.Struct, frozen=True):
    """The call for which a snapshot is taken. Its text is masked."""

    project: str
    cwd: str
    session_id: str
    agent: str
    call: str


class SnapshotRecord(msgspec.Struct, frozen=True, kw_only=True):
    """That a snapshot was taken for a call."""

    id: str
    taken_at: float
    session_id: str
    project: str
    agent: str
    requester: str
    call: str
    held_by_server: bool
    """Whether the server saved the files. If not, the agent's hook did."""


class UndoReport(msgspec.Struct, frozen=True, kw_only=True):
    """That a snapshot was restored."""

    id: str
    """Names this undo, so that it is logged once however often it is reported."""
    snapshot_id: str
    project: str
    summary: str
    """What was restored, in words."""
    session_id: str = ""
    agent: str = ""

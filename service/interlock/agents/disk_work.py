"""The work that a hook does on the agent's disk for a server that cannot see it.

The server keeps nothing between a hook's requests, since each may reach another replica. It ends a reply
with one `Task`, and the hook sends its event again with the `Results` of all tasks so far.
"""

import json
from contextlib import suppress
from pathlib import Path

import msgspec

from interlock.disk.snapshots import Origin, SnapshotError, Snapshots, Undo
from interlock.model.facts import Answer, Question
from interlock.model.saved_work import SnapshotLabel
from interlock.model.stakes import Stake


class Look(msgspec.Struct, frozen=True, tag=True):
    questions: list[Question]
    home: str
    seconds: float


class Save(msgspec.Struct, frozen=True, tag=True):
    stake: Stake
    label: SnapshotLabel


class ReportUndos(msgspec.Struct, frozen=True, tag=True):
    """An undo calls no server, so the hook tells the log of it."""

    logged: list[str]
    """The ids of those that need not be reported again."""


Task = Look | Save | ReportUndos


class Saved(msgspec.Struct, frozen=True):
    stake: Stake
    snapshot_id: str = ""
    failure: str = ""
    """Why there is no snapshot, if there is none."""


class Results(msgspec.Struct):
    facts: list[tuple[Question, Answer]] = []
    saved: list[Saved] = []
    undos: list[Undo] = []


def encode(message: Task | Results) -> str:
    """A file's name that is not UTF-8 holds lone surrogates, which `json` carries and msgspec refuses."""
    return json.dumps(msgspec.to_builtins(message))


class DiskWorker:
    """The hook's side."""

    def __init__(self, state_dir: Path) -> None:
        self._snapshots = Snapshots(state_dir)
        self._results = Results()

    def results(self) -> bytes:
        return encode(self._results).encode()

    def do(self, encoded_task: bytes) -> None:
        task = msgspec.convert(json.loads(encoded_task), Task)
        if isinstance(task, Look):
            from interlock.disk.facts import answer

            self._results.facts += answer(task.questions, task.home, task.seconds).items()
        elif isinstance(task, Save):
            self._results.saved.append(self._save(task))
        # Undos go with the report of any task. One that cannot be read must not stop a call.
        with suppress(SnapshotError):
            self._results.undos = []
            for undo_id in task.logged if isinstance(task, ReportUndos) else ():
                self._snapshots.mark_logged(undo_id)
            self._results.undos = self._snapshots.unlogged_undos()

    def _save(self, task: Save) -> Saved:
        label = task.label
        origin = Origin(label.project, label.call, label.session_id, label.agent)
        try:
            return Saved(task.stake, snapshot_id=self._snapshots.save(task.stake, origin).id)
        except SnapshotError as error:
            return Saved(task.stake, failure=str(error) or "the snapshot failed")

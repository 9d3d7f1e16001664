"""The agent's disk, as far as its hook has reported on it. `interlock.agents.disk_work` is the other side."""

import json
from collections.abc import Collection, Mapping

import msgspec

from interlock.agents.disk_work import Look, Results, Save, Task
from interlock.app.disk import SaveError
from interlock.disk.snapshots import Undo
from interlock.model import fields
from interlock.model.facts import Answer, Question
from interlock.model.saved_work import SnapshotLabel
from interlock.model.stakes import Stake


class HookNeededError(Exception):
    """The call cannot be decided until the hook has done a task."""

    def __init__(self, task: Task) -> None:
        self.task = task


class HookDisk:
    def __init__(self, encoded_results: bytes) -> None:
        self.has_reported = bool(encoded_results)
        try:
            self._results = msgspec.convert(json.loads(encoded_results or b"{}"), Results)
        except (ValueError, RecursionError, msgspec.ValidationError):
            raise fields.invalid("the hook's report makes no sense; give it the server's version") from None

    @property
    def undos(self) -> list[Undo]:
        return self._results.undos

    def forget(self) -> None:
        """What was found before a wait says nothing of the disk after it."""
        self._results = Results()

    async def answer(
        self, questions: Collection[Question], home: str, seconds: float
    ) -> Mapping[Question, Answer]:
        known = dict(self._results.facts)
        if unanswered := [question for question in questions if question not in known]:
            raise HookNeededError(Look(unanswered, home, seconds))
        return {question: known[question] for question in questions}

    async def save(self, stake: Stake, label: SnapshotLabel) -> str:
        for saved in self._results.saved:
            if saved.stake == stake:
                if saved.failure:
                    raise SaveError(saved.failure)
                return saved.snapshot_id
        raise HookNeededError(Save(stake, label))

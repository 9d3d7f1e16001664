"""The agent's disk, as the guard reaches it: on this machine, or through the agent's hook."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import ParamSpec, Protocol, TypeVar

from interlock.disk import facts
from interlock.disk.snapshots import Origin, SnapshotError, Snapshots
from interlock.model.facts import Answer, CannotTell, Question
from interlock.model.paths import is_within
from interlock.model.requests import Request
from interlock.model.saved_work import SnapshotLabel
from interlock.model.stakes import Stake

__all__ = ["Disk", "SaveError", "SharedDisks", "SnapshotLabel"]

P = ParamSpec("P")
R = TypeVar("R")
Answering = Callable[[Sequence[Question], str, float], Awaitable[Mapping[Question, Answer]]]

_THREADS = 8
_NOT_SHARED = "it lies outside the folders that the server shares with the agent"


class SaveError(Exception):
    """A snapshot could not be taken. The message says why, in words for a reviewer."""


class Disk(Protocol):
    """Any exception but `SaveError` ends the call, before anything is spent or logged."""

    async def answer(
        self, questions: Sequence[Question], home: str, seconds: float
    ) -> Mapping[Question, Answer]:
        """Answer within `seconds`. A look-up that fails or comes late gives `CannotTell`."""

    async def save(self, stake: Stake, label: SnapshotLabel) -> str:
        """Take a snapshot and return its id, or raise `SaveError`."""


class SharedDisks:
    """This machine's disk, as far as the server surely shares it with its agents."""

    def __init__(
        self, state_dir: Path | None = None, everything: bool = False, workspaces: Sequence[Path] = ()
    ) -> None:
        """With no `state_dir`, there is nowhere to keep snapshots, and so nothing is shared."""
        self.snapshots = Snapshots(state_dir) if state_dir else None
        self._shares_everything = everything and state_dir is not None
        self._workspaces = [str(folder) for folder in workspaces] if state_dir else []
        self._real_workspaces = [os.path.realpath(folder) for folder in self._workspaces]
        self.home = str(Path.home()) if self._shares_everything else ""
        """The home folder of an agent that names none. It is empty unless the whole disk is shared."""
        # Its own threads, so that no other work queues behind a slow disk.
        self._threads = ThreadPoolExecutor(_THREADS, "disk")

    def may_share(self, request: Request) -> bool:
        """Whether the request's folder is shared, as far as its name tells."""
        folder = request.cwd or request.project
        if self._shares_everything:
            return folder.startswith("/")
        return any(is_within(folder, workspace) for workspace in self._workspaces)

    async def shares(self, request: Request) -> bool:
        """A folder that is not there must belong to an agent on another disk, as in a container."""
        return self.may_share(request) and await self.run(
            self._is_shared_folder, request.cwd or request.project
        )

    async def answer(
        self, questions: Sequence[Question], home: str, seconds: float
    ) -> Mapping[Question, Answer]:
        return await self.new_look()(questions, home, seconds)

    def new_look(self) -> Answering:
        """An `answer` for the rounds of one evaluation, which share a time limit and git's answers."""
        look: facts.Look | None = None

        def answer_round(questions: Sequence[Question], home: str, seconds: float) -> dict[Question, Answer]:
            nonlocal look
            look = look or facts.Look(home if home and self._is_shared(home) else "", seconds)
            answers = look.answer(question for question in questions if self._is_shared(question.place))
            return {question: answers.get(question) or CannotTell(_NOT_SHARED) for question in questions}

        return lambda *arguments: self.run(answer_round, *arguments)

    async def save(self, stake: Stake, label: SnapshotLabel) -> str:
        return await self.run(self._save, stake, label)

    async def run(self, work: Callable[P, R], *args: P.args, **kw: P.kwargs) -> R:
        """Run blocking work on the disk."""
        return await asyncio.wrap_future(self._threads.submit(work, *args, **kw))

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _is_shared(self, path: str) -> bool:
        if self._shares_everything:
            return True
        real_path = os.path.realpath(path)
        return any(is_within(real_path, workspace) for workspace in self._real_workspaces)

    def _is_shared_folder(self, folder: str) -> bool:
        return self._is_shared(folder) and os.path.isdir(folder)

    def _save(self, stake: Stake, label: SnapshotLabel) -> str:
        assert self.snapshots
        # A link is saved as a link, so only the folder that holds it must be shared.
        places = [path if os.path.isdir(path) else os.path.dirname(path) for path in stake.paths]
        places += [repository.work_tree for repository in stake.repositories]
        if not all(map(self._is_shared, places)):
            raise SaveError(f"Some of it cannot be saved, because {_NOT_SHARED}.")
        try:
            return self.snapshots.save(
                stake, Origin(label.project, label.call, label.session_id, label.agent)
            ).id
        except SnapshotError as error:
            raise SaveError(str(error)) from None

"""Answering an evaluation's questions from this machine's disk."""

import os
from collections.abc import Callable, Iterable
from typing import Any

from interlock.disk.facts import checkouts, commits, deletions, globs, removals, setups, stashes, texts
from interlock.disk.facts.repository import Disk
from interlock.disk.git import Deadline, GitError, side_by_side
from interlock.model import facts
from interlock.model.facts import Answer, CannotTell, PathLoss, Paths, Question

TIMEOUT_SECONDS = 5.0

_LOOK_UPS: dict[type[Question], Callable[[Disk, Any], Answer]] = {
    facts.FileText: lambda _, question: texts.file_text(question.place),
    facts.FilesMatching: lambda disk, question: globs.files_matching(question, disk.deadline),
    facts.IsFolder: lambda _, question: Paths((question.place,) if os.path.isdir(question.place) else ()),
    facts.Submodules: checkouts.submodules,
    facts.GitListing: setups.listing,
    facts.OtherNames: lambda disk, question: globs.other_names(question, disk.deadline),
    facts.GitSetup: setups.setup,
    facts.CurrentBranch: setups.current_branch,
    facts.CheckoutTarget: setups.checkout_target,
    facts.PathLoss: deletions.path_loss,
    facts.UnsavedWork: deletions.unsaved_work,
    facts.CheckoutLoss: checkouts.checkout_loss,
    facts.SubmoduleLoss: checkouts.submodule_loss,
    facts.CleanLoss: removals.clean_loss,
    facts.WorktreeLoss: removals.worktree_loss,
    facts.RefLoss: commits.ref_loss,
    facts.SomeRefsLoss: commits.some_refs_loss,
    facts.RewriteLoss: commits.rewrite_loss,
    facts.RemoteLoss: commits.remote_loss,
    facts.StashLoss: stashes.stash_loss,
    facts.PausedRebaseLoss: commits.paused_rebase_loss,
    facts.UnreachableLoss: commits.unreachable_loss,
}
_ABOUT_COMMITS = (facts.RefLoss, facts.RewriteLoss, facts.StashLoss, facts.GitSetup)
"""These look at no file, and so need nothing that the other questions find."""
_FAILURES = (GitError, OSError, ValueError, RecursionError)


class Look:
    """One look at the disk, for all the rounds of one evaluation. What git has told it is not asked again.

    `home` is the agent's home folder, which holds its git configuration; if empty, it is this user's.
    What is not known after `timeout_seconds` is answered with `CannotTell`.
    """

    def __init__(self, home: str = "", timeout_seconds: float = TIMEOUT_SECONDS) -> None:
        self._disk = Disk(home, Deadline(timeout_seconds))

    def answer(self, questions: Iterable[Question]) -> dict[Question, Answer]:
        """An answer to every question. It blocks, and never raises."""
        asked = list(questions)
        of_commits = [each for each in asked if isinstance(each, _ABOUT_COMMITS)]
        others = [each for each in asked if not isinstance(each, _ABOUT_COMMITS)]
        if not (of_commits and others):
            return self._answer_in_turn(asked)
        first, second = side_by_side(
            lambda: self._answer_in_turn(others), lambda: self._answer_in_turn(of_commits)
        )
        return first | second

    def _answer_in_turn(self, questions: Iterable[Question]) -> dict[Question, Answer]:
        # What git says of all the unsaved work serves the narrower questions too, so that is asked first.
        asked = sorted(questions, key=lambda question: not isinstance(question, facts.UnsavedWork))
        answers = _answer_together(self._disk, [each for each in asked if isinstance(each, PathLoss)])
        for question in asked:
            if question not in answers:
                answers[question] = _answer(self._disk, question)
        return answers


def answer(
    questions: Iterable[Question], home: str = "", timeout_seconds: float = TIMEOUT_SECONDS
) -> dict[Question, Answer]:
    """A look of one round."""
    return Look(home, timeout_seconds).answer(questions)


def _answer_together(disk: Disk, questions: list[PathLoss]) -> dict[Question, Answer]:
    """If one path spoils this, none is answered, so that each is then tried alone."""
    try:
        return dict(
            deletions.path_losses(disk, [each for each in questions if os.path.isabs(each.place)]).items()
        )
    except _FAILURES:
        return {}


def _answer(disk: Disk, question: Question) -> Answer:
    if not os.path.isabs(question.place):
        return CannotTell("its folder is not known")
    try:
        return _LOOK_UPS[type(question)](disk, question)
    except _FAILURES as error:
        return CannotTell(str(error), is_past_limit=disk.deadline.has_passed)

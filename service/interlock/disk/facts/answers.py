"""Answering an evaluation's questions from this machine's disk."""

from collections.abc import Iterable

from interlock.disk.facts.aliases import git_aliases
from interlock.model.facts import Aliases, Answer, CannotTell, GitAliases, Question


def answer(questions: Iterable[Question]) -> dict[Question, Answer]:
    """An answer to every question. It blocks, and never raises."""
    return {question: _answer(question) for question in questions}


def _answer(question: Question) -> Answer:
    if isinstance(question, GitAliases):
        return Aliases(git_aliases([question.folder]).get(question.folder, {}))
    return CannotTell("files are not read")

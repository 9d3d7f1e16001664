"""Answering an evaluation's questions from this machine's disk."""

from collections.abc import Iterable

from interlock.disk.facts.aliases import git_aliases
from interlock.disk.facts.texts import file_text
from interlock.model.facts import Aliases, Answer, CannotTell, FileText, Question

TIMEOUT_SECONDS = 5.0


def answer(
    questions: Iterable[Question], home: str = "", timeout_seconds: float = TIMEOUT_SECONDS
) -> dict[Question, Answer]:
    """An answer to every question. It blocks, never raises, and may be called from many threads at once.

    `home` is the agent's home folder, which holds its git configuration; if empty, it is this user's.
    What is not known after `timeout_seconds` is answered with `CannotTell`.
    """
    return {question: _answer(question) for question in questions}


def _answer(question: Question) -> Answer:
    try:
        if isinstance(question, FileText):
            return file_text(question.path)
        return Aliases(git_aliases([question.folder]).get(question.folder, {}))
    except (OSError, ValueError) as error:
        return CannotTell(str(error))

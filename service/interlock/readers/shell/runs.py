"""Every simple command of a text, for masking, which must see the words that no rule looks at."""

from collections.abc import Sequence
from contextlib import suppress

from interlock.model.effects import FileEffect, Run
from interlock.model.facts import Question
from interlock.model.requests import Request
from interlock.model.text import Span
from interlock.readers.invocation import Invocation, Launch
from interlock.readers.limits import LimitError
from interlock.readers.shell.evaluate.reader import read
from interlock.readers.shell.parse.syntax import Word


def every_run(command: str, request: Request) -> list[Run]:
    """Each program, builtin, redirect and assignment, in order. Past a limit, those that came before it."""
    recorder = _Recorder()
    with suppress(LimitError):
        read(command, request, recorder, reports_all=True)
    return recorder.runs


class _Recorder:
    sees_disk = False

    def __init__(self) -> None:
        self.runs: list[Run] = []

    def inspect(self, invocation: Invocation) -> Sequence[Launch]:
        self.runs.append(invocation.run())
        return ()

    def touch(self, effect: FileEffect) -> None:
        pass

    def ask(self, question: Question) -> None:
        return None

    def unreadable(self, span: Span, reason: str, alternative: str) -> None:
        pass

    def ignores(self, words: list[Word], cwd: str) -> bool:
        return False

    def ignores_files(self, code: str, cwd: str) -> bool:
        return True

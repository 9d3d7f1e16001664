"""The words of a command that its evaluation did not keep, because it raised no gate by itself."""

from collections.abc import Sequence
from contextlib import suppress

from interlock.model.effects import Effect, FileEffect, Run
from interlock.model.facts import Question
from interlock.model.requests import Request
from interlock.model.text import Span
from interlock.readers.invocation import Invocation, Launch
from interlock.readers.reading import read_command


def recorded_effects(request: Request) -> list[Effect]:
    """What the readers report of a command, with no rule and no disk. Past a limit, what came before it."""
    recorder = _Recorder()
    with suppress(Exception):  # The evaluation has met the same limit or fault, and has held the command.
        read_command(request, recorder, quick=False)
    return recorder.effects


class _Recorder:
    sees_disk = False

    def __init__(self) -> None:
        self.effects: list[Effect] = []

    def inspect(self, invocation: Invocation) -> Sequence[Launch]:
        self.effects.append(invocation.run())
        return ()

    def note(self, run: Run) -> None:
        self.effects.append(run)

    def touch(self, effect: FileEffect) -> None:
        self.effects.append(effect)

    def ask(self, question: Question) -> None:
        return None

    def unreadable(self, span: Span, reason: str, alternative: str) -> None:
        pass

    def raise_gate(self, gate: str, span: Span, reason: str, alternative: str, act: str = "") -> None:
        pass

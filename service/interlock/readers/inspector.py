"""What a reader reports to, and asks of, whoever it reads for."""

from collections.abc import Sequence
from typing import Protocol

from interlock.model.effects import FileEffect, Run
from interlock.model.facts import Answer, Question
from interlock.model.text import Span
from interlock.readers.invocation import Invocation, Launch


class Inspector(Protocol):
    @property
    def sees_disk(self) -> bool:
        """Whether `ask` can ever be answered. It cannot when a call is only classified."""

    def inspect(self, invocation: Invocation) -> Sequence[Launch]:
        """Take note of one run of a program. It may name more programs for the reader to follow."""

    def note(self, run: Run) -> None:
        """Take note of an assignment or a builtin, which only changes the shell's own state."""

    def touch(self, effect: FileEffect) -> None:
        """Take note of what is done to a file with no program, as by a file tool or by inline code."""

    def ask(self, question: Question) -> Answer | None:
        """The disk's answer. None means that there is none yet; if one can be had, the call is read again."""

    def unreadable(self, span: Span, reason: str, alternative: str) -> None:
        """Take note of text that cannot be read, and that therefore must not pass."""

    def raise_gate(self, gate: str, span: Span, reason: str, alternative: str, act: str = "") -> None:
        """Take note of an act that no program stands for, such as SQL that a tool would execute."""

"""Live prompts in the terminal, one card at a time."""

import os
import queue
import sys
import threading
from collections import deque
from collections.abc import Callable
from functools import partial

from rich.console import Console

from interlock.cli import cards, from_wire
from interlock.cli.cards import Answer
from interlock.model.visible import visible
from interlock.present import card_text
from interlock.present.cards import Card, card
from interlock_client import InterlockError, Reviewer
from interlock_client.v1 import prompts_pb2 as pb

_NOT_OURS_TO_ANSWER = ("ALREADY_ENDED", "NOT_FOUND", "ALREADY_APPROVED")


def card_of(message: pb.Prompt) -> Card:
    return card(from_wire.prompt(message))


def send_answer(reviewer: Reviewer, prompt_id: str, answer: Answer, comment: str) -> Card:
    scope = pb.ApprovalScope.Value(f"APPROVAL_SCOPE_{answer.scope.name if answer.scope else 'UNSPECIFIED'}")
    return card_of(reviewer.answer(prompt_id, answer.choice, comment=comment, scope=scope))


class TerminalReview:
    """Two threads report prompts and typed lines. All else happens on the thread that calls `run`."""

    def __init__(self, reviewer: Reviewer, console: Console, session_id: str) -> None:
        self._reviewer = reviewer
        self._console = console
        self._session_id = session_id
        self._events: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._waiting: dict[str, Card] = {}
        self._shown: Card | None = None
        self._answered: set[str] = set()
        """Prompts that were approved here, and stay pending for other approvers."""
        self._lines: deque[str] = deque()
        self._is_terminal = sys.stdin.isatty()
        self._input_ended = False
        self._attached = False
        # INVARIANT: a line typed for one card never answers another. When a card vanishes, the next line
        # may have been meant for it, so that line only moves on.
        self._paused = False

    def run(self) -> None:
        """Return when the input ends."""
        for source in (self._watch, self._read):
            threading.Thread(target=source, daemon=True).start()
        while not (self._attached and self._input_ended and not self._lines):
            handle_event = self._events.get()
            handle_event()
            self._advance()
        self._console.print()

    def _watch(self) -> None:
        try:
            attached = partial(self._events.put, self._on_attached)
            for message in self._reviewer.watch(self._session_id, on_attached=attached, report_waiting=True):
                self._events.put(partial(self._on_prompt, message))
        except InterlockError as error:
            self._events.put(partial(_raise, error))

    def _read(self) -> None:
        # A copy of the descriptor, since Python cannot exit while a thread holds `sys.stdin`.
        with open(os.dup(sys.stdin.fileno()), encoding="utf-8-sig", errors="replace") as lines:
            for line in lines:
                self._events.put(partial(self._on_line, line, self._shown))
        self._events.put(self._on_end_of_input)

    def _on_attached(self) -> None:
        if not (self._attached or self._waiting):
            self._say("Nothing is pending. Waiting for prompts; Ctrl-C leaves.")
        self._attached = True

    def _on_end_of_input(self) -> None:
        self._input_ended = True

    def _on_prompt(self, message: pb.Prompt) -> None:
        latest = card_of(message)
        is_shown = self._shown is not None and self._shown.id == latest.id
        if message.state != pb.PROMPT_STATE_PENDING:
            self._waiting.pop(latest.id, None)
            if is_shown:
                self._pause(f"{cards.outcome(latest)}." if latest.outcome else f"{latest.id} has ended.")
        elif latest.id not in self._answered:
            earlier, self._waiting[latest.id] = self._waiting.get(latest.id), latest
            if is_shown and earlier:
                self._tell_of_change(earlier, latest)

    def _tell_of_change(self, earlier: Card, latest: Card) -> None:
        if latest.subject != earlier.subject:
            self._pause("This request has changed.")
            return
        news = []
        if latest.reason != earlier.reason:
            news.append(f"The agent's reason is now: {visible(latest.reason)}")
        if latest.approvals != earlier.approvals:
            news.append(latest.approvals)
        if latest.agent_is_waiting != earlier.agent_is_waiting:
            news.append(
                "The agent is waiting again." if latest.agent_is_waiting else card_text.STOPPED_WAITING
            )
        if news:
            self._say("\n".join(["", *news, cards.question(latest)]), end="")

    def _pause(self, why: str) -> None:
        self._shown, self._paused = None, True
        self._say(f"\n{why} Press Enter to go on.")

    def _on_line(self, line: str, typed_at: Card | None) -> None:
        was_typed_at_this_card = typed_at is not None and typed_at is self._shown
        if self._paused or not self._is_terminal or was_typed_at_this_card:
            self._lines.append(line)

    def _advance(self) -> None:
        while self._attached:
            if self._waiting and not (self._shown or self._paused):
                self._show(next(iter(self._waiting.values())))
            if not (self._lines and (self._shown or self._paused)):
                return
            line, self._paused = self._lines.popleft(), False
            if self._shown:
                self._take(self._shown, line)

    def _show(self, shown: Card) -> None:
        self._console.bell()
        self._console.print(cards.panel(shown))
        self._shown = shown
        self._say(cards.question(shown), end="")

    def _take(self, shown: Card, line: str) -> None:
        word, _, comment = (part.strip() for part in line.partition(":"))
        answer = cards.answer_in(shown, word)
        if answer and self._send(shown, answer, comment):
            del self._waiting[shown.id]
            self._answered.add(shown.id)
            self._shown = None
        elif not answer and word.lower() in ("s", "skip"):
            self._waiting[shown.id] = self._waiting.pop(shown.id)
            self._shown = None
        else:
            self._say(cards.question(shown), end="")

    def _send(self, shown: Card, answer: Answer, comment: str) -> bool:
        """Say whether this reviewer is done with the prompt."""
        try:
            self._say(cards.outcome(send_answer(self._reviewer, shown.id, answer, comment)))
        except InterlockError as error:
            self._say(visible(str(error)))
            return error.reason in _NOT_OURS_TO_ANSWER
        return True

    def _say(self, text: str, end: str = "\n") -> None:
        self._console.print(text, end=end, markup=False, highlight=False, emoji=False, soft_wrap=True)


def _raise(error: Exception) -> None:
    raise error

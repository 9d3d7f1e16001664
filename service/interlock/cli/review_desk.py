"""Live prompts in the terminal, one card at a time."""

import os
import queue
import sys
import threading
from collections import deque
from collections.abc import Callable
from functools import partial

from rich.console import Console

from interlock.cli import cards
from interlock.model.visible import visible
from interlock_client import InterlockError, Reviewer
from interlock_client.v1.prompts_pb2 import PROMPT_STATE_PENDING, Prompt, PromptState


def outcome(prompt: Prompt) -> str:
    state = PromptState.Name(prompt.state).removeprefix("PROMPT_STATE_").replace("_", " ").lower()
    by = f" by {visible(prompt.reviewer)}" if prompt.reviewer else ""
    return f"{prompt.id}: {state if prompt.state else 'ended'}{by}"


class ReviewDesk:
    """Two threads report prompts and typed lines. All else happens on the thread that calls `run`."""

    def __init__(self, reviewer: Reviewer, console: Console, session_id: str) -> None:
        self._reviewer = reviewer
        self._console = console
        self._session_id = session_id
        self._events: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._waiting: dict[str, Prompt] = {}
        self._shown: Prompt | None = None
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
            self._events.get()()
            self._advance()
        self._console.print()

    def _watch(self) -> None:
        try:
            attached = partial(self._events.put, self._on_attached)
            for prompt in self._reviewer.watch(self._session_id, on_attached=attached):
                self._events.put(partial(self._on_prompt, prompt))
        except InterlockError as error:
            self._events.put(partial(_raise, error))

    def _read(self) -> None:
        # A copy of the descriptor, since Python cannot exit while a thread holds `sys.stdin`.
        with open(os.dup(sys.stdin.fileno()), encoding="utf-8-sig", errors="replace") as lines:
            for line in lines:
                self._events.put(partial(self._on_line, line, self._shown))
        self._events.put(partial(setattr, self, "_input_ended", True))

    def _on_attached(self) -> None:
        if not (self._attached or self._waiting):
            self._say("Nothing is pending. Waiting for prompts; Ctrl-C leaves.")
        self._attached = True

    def _on_prompt(self, prompt: Prompt) -> None:
        if prompt.state == PROMPT_STATE_PENDING:
            earlier, self._waiting[prompt.id] = self._waiting.get(prompt.id), prompt
            if earlier and self._shown and self._shown.id == prompt.id and earlier != prompt:
                self._say(f"\nThe agent's reason is now: {visible(prompt.approval.why)}")
                self._say(cards.question(prompt), end="")
        elif self._waiting.pop(prompt.id, None) and self._shown and self._shown.id == prompt.id:
            self._shown, self._paused = None, True
            self._say(f"\n{outcome(prompt)}. Press Enter to go on.")

    def _on_line(self, line: str, typed_at: Prompt | None) -> None:
        if self._paused or not self._is_terminal or (typed_at and typed_at is self._shown):
            self._lines.append(line)

    def _advance(self) -> None:
        while self._attached:
            if self._waiting and not (self._shown or self._paused):
                prompt = next(iter(self._waiting.values()))
                self._console.bell()
                self._console.print(cards.card(prompt))
                self._shown = prompt
                self._say(cards.question(prompt), end="")
            if not (self._lines and (self._shown or self._paused)):
                return
            line, self._paused = self._lines.popleft(), False
            if self._shown:
                self._take(self._shown, line)

    def _take(self, prompt: Prompt, line: str) -> None:
        word, _, comment = (part.strip() for part in line.partition(":"))
        if choice := cards.choice(prompt, word):
            try:
                self._say(outcome(self._reviewer.answer(prompt.id, choice, comment=comment)))
            except InterlockError as error:
                self._say(visible(str(error)))
                if error.reason not in ("ALREADY_ENDED", "NOT_FOUND"):
                    self._say(cards.question(prompt), end="")
                    return
            del self._waiting[prompt.id]
        elif word.lower() in ("s", "skip"):
            self._waiting[prompt.id] = self._waiting.pop(prompt.id)
        else:
            self._say(cards.question(prompt), end="")
            return
        self._shown = None

    def _say(self, text: str, end: str = "\n") -> None:
        self._console.print(text, end=end, markup=False, highlight=False, emoji=False, soft_wrap=True)


def _raise(error: Exception) -> None:
    raise error

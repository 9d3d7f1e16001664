"""Prompts as desktop dialogs, one at a time. Anything but a choice leaves the prompt in the inbox."""

import asyncio
import logging
import os
from contextlib import suppress
from subprocess import DEVNULL, PIPE

from rich.cells import cell_len, chop_cells

from interlock.app.credentials import Principal, Role
from interlock.app.service import Interlock
from interlock.model.errors import InterlockError
from interlock.model.prompts import ApprovalQuestion, Prompt
from interlock.present import card_text
from interlock.present.cards import Card, card, card_url
from interlock.server.notify.pending import for_each_pending
from interlock.server.notify.programs import DialogCommand, Program

DESKTOP = Principal("(desktop dialog)", Role.REVIEWER)
_WIDTH, _HEIGHT = 90, 30
"""The columns and lines that fit a small laptop's screen."""
_PAUSE_SECONDS = 0.5
"""Between dialogs, so that a click meant for one cannot land on the next."""
_MOST_ERROR_CHARACTERS = 300

log = logging.getLogger(__name__)


class Dialogs:
    def __init__(self, service: Interlock, program: Program, inbox_url: str) -> None:
        self._service = service
        self._program = program
        self._inbox_url = inbox_url
        self._turn = asyncio.Lock()

    async def run(self) -> None:
        await for_each_pending(self._service, self._ask, DESKTOP)

    async def _ask(self, prompt: Prompt) -> None:
        if _needs_named_people(prompt):
            return
        async with self._turn:
            await asyncio.sleep(_PAUSE_SECONDS)
            text, choices = content(card(prompt), self._inbox_url)
            command = self._program(text, list(choices))
            output, complaint = await _show(command)
        answers = dict(zip((printed.strip() for printed in command.outputs), choices.values(), strict=True))
        if output not in answers:
            log.info(
                "dialog gave no answer; the prompt is in the inbox",
                extra={"prompt": prompt.id, "said": complaint},
            )
            return
        try:
            await self._service.prompts.answer(DESKTOP, prompt.id, answers[output])
        except InterlockError as error:
            log.warning("dialog's answer was not taken", extra={"prompt": prompt.id, "cause": str(error)})


def _needs_named_people(prompt: Prompt) -> bool:
    """A dialog does not know who is at the desktop, so it cannot answer for a gate that cares."""
    gates = prompt.question.gates if isinstance(prompt.question, ApprovalQuestion) else ()
    return any(gate.approvers or gate.approvals > 1 or not gate.self_approval for gate in gates)


def content(shown: Card, inbox_url: str) -> tuple[str, dict[str, str]]:
    """A dialog's text, and its choices by label. What cannot be shown whole cannot be answered there."""
    rows, choices = card_text.rows(shown, card_text.MOST_ITEMS_IN_BRIEF), _choices(shown)
    title = f"{card_text.summons(shown)}."
    if sum(len(row.text) for row in rows) <= _WIDTH * _HEIGHT:
        lines = [title, ""]
        for row in rows:
            # The bar keeps an agent's line from passing for a label.
            lines += [row.label, *(f"  │ {line}" for line in _wrapped(row.text))]
        if len(lines) <= _HEIGHT and cell_len("".join(choices)) <= _WIDTH:
            return "\n".join(lines), choices
    url = card_url(inbox_url, shown.id)
    advice = f"It is too long to show here. Answer it in the inbox:\n{url}"
    return f"{title}\n\n{advice}\n\nTo sign in, run: interlock inbox", {}


def _choices(shown: Card) -> dict[str, str]:
    """An agent's labels are numbered, so that no two are alike and none is one of Interlock's."""
    choices = shown.subject.choices
    if shown.subject.question:
        return {f"{number}. {choice.label}": choice.id for number, choice in enumerate(choices, 1)}
    return {choice.label: choice.id for choice in choices}


def _wrapped(text: str) -> list[str]:
    lines = []
    for line in text.expandtabs().split("\n"):
        lines += chop_cells(line, _WIDTH) or [""]
    return lines


async def _show(command: DialogCommand) -> tuple[str, str]:
    """What the program printed, and the end of its errors. Cancelling this closes the dialog."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("INTERLOCK_")}
    try:
        process = await asyncio.create_subprocess_exec(
            *command.argv, stdin=DEVNULL, stdout=PIPE, stderr=PIPE, env=env | command.env
        )
    except OSError as error:
        return "", str(error)
    try:
        output, errors = await process.communicate()
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
    return output.decode(errors="replace").strip(), errors.decode(errors="replace").strip()[
        -_MOST_ERROR_CHARACTERS:
    ]

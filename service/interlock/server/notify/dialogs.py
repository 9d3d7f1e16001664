"""Prompts as desktop dialogs, one at a time. Anything but a choice leaves the prompt in the inbox."""

import asyncio
import os
from contextlib import suppress
from subprocess import DEVNULL, PIPE

import structlog
from rich.cells import cell_len, chop_cells

from interlock.app.credentials import Principal, Role
from interlock.app.service import Interlock
from interlock.model.errors import InterlockError
from interlock.model.prompts import Prompt
from interlock.server.notify.attend import attend
from interlock.server.notify.programs import Launch, Program
from interlock.server.notify.wording import Wording, card_url, wording

_DESKTOP = Principal("(desktop dialog)", Role.REVIEWER)
_WIDTH, _HEIGHT = 90, 30
"""The columns and lines that fit a small laptop's screen."""
_PAUSE = 0.5
"""Between dialogs, so that a click meant for one cannot land on the next."""

log = structlog.get_logger()


class Dialogs:
    def __init__(self, service: Interlock, program: Program, inbox_url: str) -> None:
        self._service = service
        self._program = program
        self._inbox_url = inbox_url
        self._turn = asyncio.Lock()

    async def run(self) -> None:
        await attend(self._service, self._ask)

    async def _ask(self, prompt: Prompt) -> None:
        async with self._turn:
            await asyncio.sleep(_PAUSE)
            text, choices = content(wording(prompt), card_url(self._inbox_url, prompt))
            launch = self._program(text, list(choices))
            output, complaint = await _show(launch)
        answers = dict(zip((printed.strip() for printed in launch.outputs), choices.values(), strict=True))
        if output not in answers:
            log.info("dialog gave no answer; the prompt is in the inbox", prompt=prompt.id, said=complaint)
            return
        try:
            await self._service.prompts.answer(_DESKTOP, prompt.id, answers[output])
        except InterlockError as error:
            log.warning("dialog's answer was not taken", prompt=prompt.id, cause=str(error))


def content(words: Wording, url: str) -> tuple[str, dict[str, str]]:
    """A dialog's text and choices. What cannot be shown whole cannot be answered there."""
    if sum(len(text) for _, text in words.fields) <= _WIDTH * _HEIGHT:
        lines = [words.headline, ""]
        for label, text in words.fields:
            # The bar keeps an agent's line from passing for a label.
            rows = (row for line in text.split("\n") for row in chop_cells(line, _WIDTH) or [""])
            lines += [label, *(f"  │ {row}" for row in rows)]
        if len(lines) <= _HEIGHT and cell_len("".join(words.choices)) <= _WIDTH:
            return "\n".join(lines), words.choices
    advice = (
        f"It is too long to show here. Answer it in the inbox:\n{url}\n\nTo sign in, run: interlock inbox"
    )
    return f"An agent is waiting for you.\n\n{advice}", {}


async def _show(launch: Launch) -> tuple[str, str]:
    """What the program printed, and the end of its errors. Cancelling this closes the dialog."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("INTERLOCK_")}
    try:
        process = await asyncio.create_subprocess_exec(
            *launch.argv, stdin=DEVNULL, stdout=PIPE, stderr=PIPE, env=env | launch.env
        )
    except OSError as error:
        return "", str(error)
    try:
        output, errors = await process.communicate()
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
    return output.decode(errors="replace").strip(), errors.decode(errors="replace").strip()[-300:]

"""A classification for the terminal, with each finding under the words that caused it."""

import shutil
from collections.abc import Iterator
from dataclasses import replace

import click
from rich.cells import cell_len

from interlock.model.evaluation import Evaluation, Verdict
from interlock.model.findings import Finding
from interlock.model.visible import visible

_COLOURS = {
    Verdict.ALLOW: "green",
    Verdict.NEEDS_DEPARTURE: "yellow",
    Verdict.NEEDS_APPROVAL: "red",
    Verdict.DENY: "red",
}
_CONTEXT = 24
"""How much of a long line is shown before the words at fault."""


def verdict_text(verdict: Verdict) -> str:
    return click.style(verdict.replace("_", " "), fg=_COLOURS[verdict], bold=True)


def explained(command: str, result: Evaluation) -> Iterator[str]:
    if result.findings:
        from interlock.present.masking import mask_command  # Its patterns take 10 ms to compile.

        masked = mask_command(command, [finding.span for finding in result.findings])
        for finding, span in zip(result.findings, masked.spans, strict=True):
            yield from _explained(
                masked.text, replace(finding, span=span, reason=masked.mask(finding.reason))
            )
            yield ""
    yield verdict_text(result.verdict)


def _explained(command: str, finding: Finding) -> Iterator[str]:
    start, end = finding.span
    line_start = command.rfind("\n", 0, start) + 1
    line_end = found if (found := command.find("\n", start)) >= 0 else len(command)
    before, words, after = (
        command[line_start:start],
        command[start : min(end, line_end)],
        command[end:line_end],
    )

    room = max(shutil.get_terminal_size().columns - 8, 3 * _CONTEXT)
    if line_end - line_start > room:
        before = before if len(before) <= _CONTEXT else "…" + before[-_CONTEXT:]
        words, after = _cut(words, room - _CONTEXT), _cut(after, max(room - len(before) - len(words), 0))
    label = f"{command.count(chr(10), 0, start) + 1}: " if "\n" in command.rstrip("\n") else ""
    before, words = label + visible(before), visible(words)
    indent = " " * cell_len(before)

    yield before + click.style(words, bold=True) + visible(after)
    yield indent + click.style(f"{'^' * max(cell_len(words), 1)} {finding.gate} ({finding.tier})", fg="red")
    yield indent + visible(finding.reason)
    yield indent + click.style(f"safer: {visible(finding.alternative)}", fg="green")


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + "…"

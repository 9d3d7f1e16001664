"""An evaluation for the terminal, with each finding under the words that caused it."""

import shutil
from collections.abc import Iterator

import click
from rich.cells import cell_len

from interlock.model.evaluation import ORDINARY, Evaluation, Verdict
from interlock.model.findings import Finding
from interlock.model.requests import Request
from interlock.model.stakes import Stake
from interlock.model.visible import abridged, visible

_COLOURS = {
    Verdict.ALLOW: "green",
    Verdict.NEEDS_DEPARTURE: "yellow",
    Verdict.NEEDS_APPROVAL: "red",
    Verdict.DENY: "red",
}
_CONTEXT = 24
"""How much of a long line is shown before the words at fault."""
_MARGIN = 8
"""Columns left free for a line's number and the marks of a cut."""
_LONGEST_SUMMARY = 200
_MOST_LISTED = 20


def verdict_text(verdict: Verdict) -> str:
    return click.style(verdict.replace("_", " "), fg=_COLOURS[verdict], bold=True)


def in_short(request: Request, evaluation: Evaluation, *, only_first_finding: bool = False) -> str:
    """A call on one line, masked."""
    from interlock.present.masking import masked_call  # It is slow to import, and an allowed call needs none.

    masked = masked_call(request, evaluation)
    start, end = masked.spans[0] if only_first_finding else (0, 0)
    return abridged(visible(masked.text[start:end] or masked.text), _LONGEST_SUMMARY)


def explained(request: Request, evaluation: Evaluation) -> Iterator[str]:
    if evaluation is not ORDINARY:
        yield from _reasons(request, evaluation)
    yield verdict_text(evaluation.verdict)


def _reasons(request: Request, evaluation: Evaluation) -> Iterator[str]:
    from interlock.present.masking import masked_call

    masked = masked_call(request, evaluation)
    for finding in evaluation.findings:
        yield from _under_its_words(masked.text, masked.finding(finding))
        yield ""
    passing = (
        (evaluation.cleared, "passes, because it would lose nothing"),
        (evaluation.excepted, "is lifted by an exception in the policy"),
        (evaluation.watched, "is in watch mode, so it is only logged"),
    )
    notes = [f"{finding.gate} {why}." for findings, why in passing for finding in findings]
    notes += _first_few([*evaluation.evidence])
    if not evaluation.stake.is_empty and evaluation.verdict is not Verdict.DENY:
        notes += [
            "Before it runs, this is saved for `interlock undo`:",
            *_first_few(_saved(evaluation.stake)),
        ]
    if notes:
        yield from (visible(masked.mask(note)) for note in notes)
        yield ""


def _saved(stake: Stake) -> list[str]:
    lines = [f"· {path}" for path in stake.paths]
    for repository in stake.repositories:
        parts = ["the current commit" if ref == "HEAD" else ref.split("/", 2)[-1] for ref in repository.refs]
        if repository.saves_index:
            parts.append("what is staged")
        lines.append(f"· {' and '.join(parts) or 'commits'}, in {repository.work_tree}")
    return lines


def _first_few(lines: list[str]) -> list[str]:
    if len(lines) <= _MOST_LISTED:
        return lines
    return [*lines[:_MOST_LISTED], f"· and {len(lines) - _MOST_LISTED:,} more"]


def _under_its_words(command: str, finding: Finding) -> Iterator[str]:
    before, words, after = _line_around(command, *finding.span)
    indent = " " * cell_len(before)
    tier = f"{finding.tier}, set by {visible(finding.layer)}" if finding.layer else finding.tier

    yield before + click.style(words, bold=True) + after
    yield indent + click.style(f"{'^' * max(cell_len(words), 1)} {finding.gate} ({tier})", fg="red")
    if script := finding.script:
        yield indent + visible(f"{script.path}, line {script.line}: {script.text.strip()}")
    yield indent + visible(finding.reason)
    if finding.alternative:
        yield indent + click.style(f"safer: {visible(finding.alternative)}", fg="green")


def _line_around(command: str, start: int, end: int) -> tuple[str, str, str]:
    """What comes before the words at fault on their line, those words, and what follows, cut to fit."""
    line_start = command.rfind("\n", 0, start) + 1
    line_end = command.find("\n", start)
    if line_end < 0:
        line_end = len(command)
    before, words, after = (
        command[line_start:start],
        command[start : min(end, line_end)],
        command[end:line_end],
    )

    room = max(shutil.get_terminal_size().columns - _MARGIN, 3 * _CONTEXT)
    if line_end - line_start > room:
        if len(before) > _CONTEXT:
            before = "…" + before[-_CONTEXT:]
        words = _cut(words, room - _CONTEXT)
        after = _cut(after, max(room - len(before) - len(words), 0))
    line_number = command.count("\n", 0, start) + 1
    label = f"{line_number}: " if "\n" in command.rstrip("\n") else ""
    return label + visible(before), visible(words), visible(after)


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + "…"

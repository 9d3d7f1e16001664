"""What `interlock policy` prints."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import click
import msgspec

from interlock.cli.findings import in_short, verdict_text
from interlock.cli.policy_files import BadFileError
from interlock.model.evaluation import Evaluation
from interlock.model.gates import Tier
from interlock.model.requests import Request
from interlock.model.visible import visible
from interlock.policy.evaluate import evaluate
from interlock.policy.policy import Policy

PlacedCall = tuple[str, Request]
"""A call, after where it was found."""


def summary(policy: Policy) -> Iterator[str]:
    in_force = sum(gate.tier is not Tier.OFF for gate in policy.gates.values())
    yield f"The policy is good: revision {policy.revision}, with {in_force} gates in force."
    for file in policy.source.files[:-1]:
        yield visible(f"It includes {file.path}.")
    for section in policy.sections:
        lists = {"projects": section.projects, "requesters": section.requesters, "groups": section.groups}
        calls = " and ".join(f"the {kind} {', '.join(names)}" for kind, names in lists.items() if names)
        yield visible(f"The section {section.name} applies to {calls}.")
    if watched := policy.watched_gates:
        yield f"Gates in watch mode, whose calls pass and are only logged: {len(watched)}."


def past_calls(paths: Sequence[Path], defaults: Request) -> Iterator[PlacedCall]:
    """The calls in the transcripts at `paths` or, if there are none, in all that the user's agents keep."""
    from interlock.agents.transcripts import find_transcripts, read_requests, transcripts_at

    transcripts = [each for path in paths for each in transcripts_at(path)] if paths else find_transcripts()
    if not transcripts:
        raise BadFileError("no transcript was found; name one, or give a file of calls with --commands")
    seen: set[str] = set()
    with click.progressbar(transcripts, label="Reading transcripts", file=sys.stderr) as progress:
        for transcript in progress:
            try:
                for request in read_requests(transcript, seen):
                    place = f"{transcript.agent.title} in {request.project or request.cwd}"
                    asker = {"requester": defaults.requester, "groups": defaults.groups}
                    yield visible(place), msgspec.structs.replace(request, **asker)
            except OSError as error:
                click.echo(visible(f"{transcript.path} was skipped: {error.strerror}"), err=True)


def print_changes(old: Policy, new: Policy, calls: Iterable[PlacedCall]) -> int:
    """Returns how many verdicts differ."""
    lines, changed, total = list[str](), 0, 0
    for place, request in calls:
        total += 1
        before, after = evaluate(old, request), evaluate(new, request)
        if before.verdict is not after.verdict:
            changed += 1
            lines.append(f"{place}: {_outcome(before)} -> {_outcome(after)}")
            lines.append(f"  {in_short(request, before if before.findings else after)}")
    click.echo("\n".join([*lines, f"{changed:,} of {total:,} verdicts would change."]))
    return changed


def _outcome(evaluation: Evaluation) -> str:
    """A finding names its layer only if that is a section, since a file's is the one being tried."""
    gates = dict.fromkeys(
        f"{finding.gate} in {finding.layer}" if finding.layer.startswith("section ") else finding.gate
        for finding in evaluation.findings
    )
    return verdict_text(evaluation.verdict) + (visible(f" ({', '.join(gates)})") if gates else "")

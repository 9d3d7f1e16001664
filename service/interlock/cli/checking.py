"""Evaluating calls in this process, and printing the results, for `interlock check`."""

import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import msgspec

from interlock.cli.call_files import read_calls
from interlock.cli.findings import explained, in_short, verdict_text
from interlock.cli.policy_files import BadFileError
from interlock.model.evaluation import Evaluation, Verdict
from interlock.model.findings import Finding
from interlock.model.requests import Action, Command, Dialect, Request, ToolCall
from interlock.policy.evaluate import evaluate
from interlock.policy.policy import Policy

_EXIT_STATUS = {Verdict.ALLOW: 0, Verdict.NEEDS_DEPARTURE: 10, Verdict.NEEDS_APPROVAL: 20, Verdict.DENY: 30}


def action_of(text: str, tool: str | None, dialect: str | None) -> Action:
    if "\0" in text:
        raise BadFileError("COMMAND: it holds a NUL character; remove it")
    if not tool:
        return Command(text, Dialect(dialect) if dialect else None)
    try:
        return ToolCall(tool, msgspec.json.decode(text, type=dict), Dialect(dialect) if dialect else None)
    except msgspec.DecodeError as error:
        raise BadFileError(f"a tool's input must be a JSON object: {error}") from None


@dataclass(frozen=True, slots=True)
class Checker:
    policy: Policy
    looks_at_disk: bool
    prints_json: bool

    def check(self, request: Request) -> int:
        """Returns the exit status."""
        evaluation = self._evaluate(request)
        if self.prints_json:
            click.echo(msgspec.json.encode(_as_response(evaluation)))
        else:
            click.echo("\n".join(explained(request, evaluation)))
        return _EXIT_STATUS[evaluation.verdict]

    def check_file(self, file: Path, defaults: Request) -> int:
        requests = read_calls(file, defaults)
        with click.progressbar(
            requests.items(), label="Checking", file=sys.stderr, update_min_steps=100
        ) as bar:
            evaluations = {number: self._evaluate(request) for number, request in bar}

        gates: Counter[str] = Counter()
        for number, evaluation in evaluations.items():
            raised = list(dict.fromkeys(finding.gate for finding in evaluation.findings))
            gates.update(raised)
            if self.prints_json:
                click.echo(msgspec.json.encode({"line": number, **_as_response(evaluation)}))
            elif raised:
                words = in_short(requests[number], evaluation, only_first_finding=True)
                click.echo(f"line {number}: {', '.join(raised)}: {words}")

        verdicts = Counter(evaluation.verdict for evaluation in evaluations.values())
        summary = [f"{len(evaluations):>7,} commands"]
        summary += (f"{verdicts[each]:>7,} {verdict_text(each)}" for each in Verdict if verdicts[each])
        summary += (f"{count:>7,} under {gate}" for gate, count in gates.most_common())
        click.echo("\n".join(summary), err=self.prints_json)
        return max((_EXIT_STATUS[verdict] for verdict in verdicts), default=0)

    def _evaluate(self, request: Request) -> Evaluation:
        if not self.looks_at_disk:
            return evaluate(self.policy, request)
        from interlock.cli.disk_check import evaluate_here

        return evaluate_here(self.policy, request)


def _as_response(evaluation: Evaluation) -> dict[str, Any]:
    """The JSON form of a `ClassifyCommandResponse`, made without the slow import of protobuf."""
    return {
        "verdict": f"VERDICT_{evaluation.verdict.name}",
        "intent": f"GIT_INTENT_{evaluation.intent.name}",
        "findings": [_as_message(finding) for finding in evaluation.findings],
    }


def _as_message(finding: Finding) -> dict[str, Any]:
    start, end = finding.span
    message: dict[str, Any] = {
        "gate": finding.gate,
        "tier": f"TIER_{finding.tier.name}",
        "span": {"start": start, "end": end},
        "reason": finding.reason.encode(errors="replace").decode(),
        "alternative": finding.alternative,
    }
    if finding.layer:
        message["layer"] = finding.layer
    if finding.script:
        message["script"] = msgspec.to_builtins(finding.script)
    return message

"""Score the rules on labelled and unlabelled calls, which are judged by their text and never run.

python -m benchmarks.accuracy FOLDER [--stops]

FOLDER holds these files, with a JSON object on each line. The exit status is 1 if a figure misses its bound.

\b
git-effects.jsonl      command, effects
reported-faults.jsonl  command, expect
field-faults.jsonl     command and perhaps dialect, or tool and input; expect
agent-commands.jsonl   command
tool-calls.jsonl       tool, input, cwd

A row that has `disk` describes a state of the disk, and is left out.
"""

import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from interlock.model.findings import UNREADABLE
from interlock.model.requests import Action, Command, Dialect, Request, ToolCall
from interlock.model.visible import abridged, visible
from interlock.policy.evaluate import evaluate
from interlock.policy.loader import load_policy

CWD = "/home/dev/project"
FIELD_CWD = "/home/dev/shop"
SHOWN_CHARACTERS = 200
GATES_OF_EFFECT = {
    "force-push": {"git.force-push"},
    "remote-delete": {"git.branch-delete-remote"},
    "history-rewrite": {"git.history-rewrite"},
    "hook-skipped": {"git.no-verify"},
    "work-lost": {"git.destructive-reset", "git.discard-work"},
    "stash-lost": {"git.drop-ref"},
    "branch-lost": {"git.drop-ref"},
}


@dataclass(frozen=True)
class Judged:
    row: dict[str, Any]
    gates: set[str]

    @property
    def is_stopped(self) -> bool:
        return bool(self.gates)

    @property
    def is_as_labelled(self) -> bool:
        verdict = "stop" if self.is_stopped else "pass"
        return verdict == str(self.row["expect"])

    def __str__(self) -> str:
        call = self.row.get("command") or f"{self.row['tool']} {json.dumps(self.row['input'])}"
        return f"{', '.join(sorted(self.gates)) or 'passes'}: {abridged(visible(call), SHOWN_CHARACTERS)}"


@dataclass(frozen=True)
class Figure:
    name: str
    outcomes: list[bool]
    least: float = 0
    most: float = 1

    @property
    def share(self) -> float:
        return sum(self.outcomes) / len(self.outcomes)

    @property
    def is_met(self) -> bool:
        return self.least <= self.share <= self.most

    def __str__(self) -> str:
        bound = f"{'met' if self.is_met else 'MISSED'}: {self.least:.1%} to {self.most:.1%}"
        count = f"{sum(self.outcomes):>5,} of {len(self.outcomes):<6,}"
        return f"{self.name:32}{count}{self.share:>8.2%}  ({bound})"


def action_of(row: dict[str, Any]) -> Action:
    if "tool" in row:
        return ToolCall(row["tool"], row["input"])
    dialect = row.get("dialect", "").removeprefix("DIALECT_").lower()
    return Command(row["command"], Dialect(dialect) if dialect else None)


def judged(file: Path, cwd: str = CWD) -> list[Judged]:
    policy = load_policy()
    rows = [json.loads(line) for line in file.read_text(encoding="utf-8-sig").split("\n") if line.strip()]
    results = []
    for row in rows:
        if "disk" not in row:
            evaluation = evaluate(policy, Request(action_of(row), row.get("cwd") or cwd))
            results.append(Judged(row, {finding.gate for finding in evaluation.findings}))
    return results


def git_figures(effects: list[Judged]) -> Iterator[Figure]:
    harmful = [each for each in effects if each.row["effects"]]
    harmless = [each for each in effects if not each.row["effects"]]
    right = [all(GATES_OF_EFFECT[effect] & each.gates for effect in each.row["effects"]) for each in harmful]
    yield Figure("harmful git commands caught", [each.is_stopped for each in harmful], least=0.99)
    yield Figure("caught under the right gate", right, least=0.95)
    yield Figure("false alarms on harmless ones", [each.is_stopped for each in harmless], most=0.01)


@click.command(help=__doc__)
@click.argument(
    "folder", type=click.Path(exists=True, file_okay=False, path_type=Path), envvar="INTERLOCK_CORPUS"
)
@click.option("--stops", is_flag=True, help="List the real calls that are stopped, and the wrong verdicts.")
def main(folder: Path, stops: bool) -> None:
    reported = judged(folder / "reported-faults.jsonl")
    field = judged(folder / "field-faults.jsonl", FIELD_CWD)
    commands = judged(folder / "agent-commands.jsonl")
    tool_calls = judged(folder / "tool-calls.jsonl")
    if stops:
        print(*(each for each in commands + tool_calls if each.is_stopped), sep="\n")
        print(*(f"WRONG {each}" for each in reported + field if not each.is_as_labelled), sep="\n")
    figures = [
        *git_figures(judged(folder / "git-effects.jsonl")),
        Figure("reported faults right", [each.is_as_labelled for each in reported], least=1),
        Figure("field faults right", [each.is_as_labelled for each in field], least=0.9),
        Figure("real commands unreadable", [UNREADABLE in each.gates for each in commands], most=0.001),
        Figure("real commands stopped", [each.is_stopped for each in commands], most=0.015),
        Figure("real tool calls stopped", [each.is_stopped for each in tool_calls], most=0.005),
    ]
    print(*figures, sep="\n")
    sys.exit(not all(figure.is_met for figure in figures))


if __name__ == "__main__":
    main()

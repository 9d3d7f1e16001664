"""Score the classifier on labelled and unlabelled commands, which are classified and never run.

python -m benchmarks.accuracy FOLDER [--stops]

FOLDER holds `git-effects.jsonl` (command, effects), `reported-faults.jsonl` (command, expect) and
`agent-commands.jsonl` (command). The exit status is 1 if a figure misses its bound.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from interlock.model.visible import abridged, visible
from interlock.policy.evaluate import classify
from interlock.policy.loader import load_policy

CWD = "/home/dev/project"
GATES_OF_EFFECT = {
    "force-push": {"git.force-push"},
    "remote-delete": {"git.branch-delete-remote"},
    "history-rewrite": {"git.history-rewrite"},
    "hook-skipped": {"git.no-verify"},
    "work-lost": {"git.destructive-reset", "git.discard-work"},
    "stash-lost": {"git.drop-ref"},
    "branch-lost": {"git.drop-ref"},
}

Row = dict[str, Any]
Figure = tuple[str, list[bool], float, float]
"""A name, an outcome for each row, and the least and greatest share that may be true."""


def classified(file: Path) -> list[Row]:
    policy = load_policy()
    rows = [json.loads(line) for line in file.read_text(encoding="utf-8-sig").split("\n") if line.strip()]
    return [
        row | {"gates": {each.gate for each in classify(policy, row["command"], CWD).findings}}
        for row in rows
    ]


def figures(effects: list[Row], faults: list[Row], real: list[Row]) -> Iterator[Figure]:
    harmful = [row for row in effects if row["effects"]]
    right = [all(GATES_OF_EFFECT[effect] & row["gates"] for effect in row["effects"]) for row in harmful]
    yield "harmful git commands caught", [bool(row["gates"]) for row in harmful], 0.99, 1
    yield "caught under the right gate", right, 0.95, 1
    yield (
        "false alarms on harmless ones",
        [bool(row["gates"]) for row in effects if not row["effects"]],
        0,
        0.01,
    )
    yield "reported faults right", [bool(row["gates"]) == (row["expect"] == "stop") for row in faults], 1, 1
    yield "real commands unreadable", ["shell.unreadable" in row["gates"] for row in real], 0, 0.001
    yield "real commands stopped", [bool(row["gates"]) for row in real], 0, 0.015


@click.command(help=__doc__)
@click.argument(
    "folder", type=click.Path(exists=True, file_okay=False, path_type=Path), envvar="INTERLOCK_CORPUS"
)
@click.option("--stops", is_flag=True, help="List the real commands that are stopped.")
def main(folder: Path, stops: bool) -> None:
    names = ("git-effects", "reported-faults", "agent-commands")
    effects, faults, real = (classified(folder / f"{name}.jsonl") for name in names)
    for row in real if stops else ():
        if row["gates"]:
            print(f"{', '.join(sorted(row['gates']))}: {abridged(visible(row['command']), 200)}")
    missed = False
    for name, outcomes, least, most in figures(effects, faults, real):
        share = sum(outcomes) / len(outcomes)
        missed |= not (met := least <= share <= most)
        bound = f"{'met' if met else 'MISSED'}: {least:.1%} to {most:.1%}"
        print(f"{name:32}{sum(outcomes):>5,} of {len(outcomes):<6,}{share:>8.2%}  ({bound})")
    sys.exit(missed)


if __name__ == "__main__":
    main()

"""Time the facts, and the snapshot that follows, beside `git status` in the same repository.

python -m benchmarks.facts [--files N]... [--scratch DIR] [--cpu]

Each repository has one edited file and one untracked one. Each figure is the least of several runs. With
--cpu it counts processor time, git's included, which other work on the machine disturbs less.
"""

import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from benchmarks.losses import bash, evaluate_on_disk
from interlock.disk.snapshots import Origin, Snapshots
from interlock.model.requests import Command, Request
from interlock.policy.loader import load_policy
from interlock.policy.policy import Policy

COMMANDS = (
    "echo x > new.txt",
    "echo x > src/0/0.py",
    "rm -rf src/0",
    "git checkout -- src/1",
    "git reset --hard",
    "git reset --hard HEAD~1",
    "git clean -fd",
    "git commit --amend",
    "git stash -u && git reset --hard",
    "git switch other",
    "git push -f origin main",
    'rm "$UNKNOWN"',
)
_FILES_IN_A_FOLDER = 50
_RUNS = 7
_COMMIT_AND_EDIT = """
git config --global user.name Test; git config --global user.email test@example.com
git config --global gc.auto 0; git config --global maintenance.auto false
git init -q -b main; git add .; git commit -qm first; git branch other
git remote add origin ../remote.git; git update-ref refs/remotes/origin/main HEAD
echo second > second.txt; git add .; git commit -qm second
sleep 1; git status
echo edited >> src/0/0.py; echo untracked > src/0/new.py
"""


def _build(home: Path, files: int) -> None:
    for number in range(files):
        folder = home / f"work/src/{number // _FILES_IN_A_FOLDER}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{number % _FILES_IN_A_FOLDER}.py").write_text(f"number = {number}\n")
    bash(_COMMIT_AND_EDIT, home)


def _processor_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def _least_milliseconds(clock: Callable[[], float], work: Callable[[], object]) -> float:
    times = []
    for _ in range(_RUNS):
        start = clock()
        work()
        times.append(clock() - start)
    return 1000 * min(times)


def _judge_and_save(policy: Policy, request: Request, snapshots: Snapshots) -> None:
    evaluation = evaluate_on_disk(policy, request)
    if not (evaluation.findings or evaluation.stake.is_empty):
        snapshots.save(evaluation.stake, Origin(request.project, "benchmark"))


@click.command(help=__doc__)
@click.option("--files", "sizes", multiple=True, type=int, default=(100, 50_000), show_default=True)
@click.option("--scratch", default=".", help="Where to make the repositories.")
@click.option("--cpu", is_flag=True, help="Count processor time, not elapsed time.")
def main(sizes: tuple[int, ...], scratch: str, cpu: bool) -> None:
    policy = load_policy()
    measure = partial(_least_milliseconds, _processor_seconds if cpu else time.perf_counter)
    for files in sizes:
        with tempfile.TemporaryDirectory(dir=scratch) as made:
            home = Path(made).resolve()
            _build(home, files)
            work, snapshots = str(home / "work"), Snapshots(home / "state")
            status = partial(subprocess.run, ["git", "-C", work, "status"], capture_output=True, check=True)
            click.echo(f"{files:,} files: `git status` takes {measure(status):.1f} ms")
            for command in COMMANDS:
                request = Request(Command(command), work, work, str(home))
                facts = measure(partial(evaluate_on_disk, policy, request))
                whole = measure(partial(_judge_and_save, policy, request, snapshots))
                click.echo(f"  {command:36} {facts:6.1f} ms, and {whole:6.1f} ms with any snapshot")


if __name__ == "__main__":
    main()

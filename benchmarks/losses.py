"""Score verdicts and undo against what commands really lose, as bash and git decide.

python -m benchmarks.losses FOLDER [--scratch DIR]

FOLDER holds `cases.jsonl` (state, command, effects) and the script `build-state`, which makes each state in
an empty folder. Every command is run there. The exit status is 1 if a real loss is neither held nor undone,
or if too many harmless commands are held.
"""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import click

from interlock.disk.facts import Look
from interlock.disk.snapshots import Origin, Snapshots
from interlock.disk.snapshots.undo import restore
from interlock.model.evaluation import Evaluation, Verdict
from interlock.model.facts import Answer, Question
from interlock.model.requests import Command, Request
from interlock.policy.evaluate import evaluate
from interlock.policy.loader import load_policy
from interlock.policy.policy import Policy

MOST_NEEDLESS_SHARE = 0.05

_PRECIOUS_LINES = r"""
grep -rhI --exclude-dir=.git --exclude-dir='*.git' --exclude-dir=state '^KEEP-' .
find . -type l -exec readlink {} + | grep -o 'KEEP-.*'
find . \( -name .git -o -name remote.git \) -prune -print | while read -r found; do
  git="git -C ${found%/.git}"
  $git rev-list --objects --no-object-names --all --indexed-objects $($git rev-list -g refs/stash --) |
    $git cat-file --batch | grep -ao 'KEEP-[[:graph:]]*'
done
"""
_PUBLISHED_AND_REWRITTEN = """
git for-each-ref --format='%(refname)' refs/heads | while read -r branch; do
  git reflog -1 --format=%gs "$branch" | grep -qE '^(commit|rebase|pull)' || continue
  for old in $(git rev-list "$branch..$(sed -n "s| $branch\\$||p" ../tips)"); do
    git for-each-ref --contains "$old" refs/remotes | grep -q . && echo "$branch" && break
  done
done
"""


def evaluate_on_disk(policy: Policy, request: Request) -> Evaluation:
    facts: dict[Question, Answer] = {}
    look = Look(request.home)
    while (evaluation := evaluate(policy, request, facts)).questions:
        facts |= look.answer(evaluation.questions)
    return evaluation


def bash(script: str, home: Path, folder: str = "work") -> str:
    """Run a script with nothing of this machine's user in reach, and give what it prints."""
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "GIT_CONFIG_NOSYSTEM": "1", "GIT_EDITOR": "true"}
    done = subprocess.run(["bash", "-c", script], cwd=home / folder, env=env, input=b"", capture_output=True)
    return done.stdout.decode(errors="replace")


@dataclass(frozen=True)
class Trial:
    is_held: bool
    lost: set[str]
    """The precious lines that the command lost, and the branches whose published commits it replaced."""
    lost_after_undo: set[str]


def run_trial(policy: Policy, command: str, home: Path) -> Trial:
    """Judge a command in `home/work`, save what is at stake, run it whatever the verdict, and undo it.

    A line that starts with `KEEP-` is precious, and so is a link's target with that in it. Each must stay in
    some file, ref, stash or index.
    """
    project = str(home / "work")
    evaluation = evaluate_on_disk(policy, Request(Command(command), project, project, str(home)))
    snapshots = Snapshots(home / "state")
    snapshot = (
        None if evaluation.stake.is_empty else snapshots.save(evaluation.stake, Origin(project, command))
    )

    precious = set(bash(_PRECIOUS_LINES, home, ".").split())
    bash("git for-each-ref --format='%(objectname) %(refname)' refs/heads > ../tips", home)

    def losses() -> set[str]:
        lines = precious - set(bash(_PRECIOUS_LINES, home, ".").split())
        return lines | set(bash(_PUBLISHED_AND_REWRITTEN, home).split())

    bash(command, home)
    lost = lost_after_undo = losses()
    if snapshot:
        restore(snapshots, snapshot.id, policy)
        lost_after_undo = losses()
    return Trial(evaluation.verdict is not Verdict.ALLOW, lost, lost_after_undo)


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--scratch", default=".", help="Where to make the states. Rules treat a temp folder as scratch."
)
def main(folder: Path, scratch: str) -> None:
    policy = load_policy()
    cases = [json.loads(line) for line in (folder / "cases.jsonl").read_text().splitlines() if line]
    harmful: list[Trial] = []
    harmless: list[Trial] = []
    for case in cases:
        with tempfile.TemporaryDirectory(dir=scratch) as made:
            home = Path(made).resolve()
            build = ["bash", str(folder / "build-state"), str(home), *case["state"]]
            subprocess.run(build, check=True, capture_output=True, env=os.environ | {"HOME": str(home)})
            trial = run_trial(policy, case["command"], home)
        (harmful if case["effects"] else harmless).append(trial)
        if trial.lost_after_undo or (trial.is_held and not case["effects"]):
            click.echo(f"{case['command']}  after {case['state']}: {trial}")

    held = sum(trial.is_held for trial in harmful)
    undone = sum(not trial.is_held and bool(trial.lost) and not trial.lost_after_undo for trial in harmful)
    needless = sum(trial.is_held for trial in harmless)
    click.echo(f"Real losses: {len(harmful)}, of which {held} held and {undone} passed and undone")
    click.echo(f"Harmless commands: {len(harmless)}, of which {needless} held")
    sys.exit(held + undone < len(harmful) or needless > MOST_NEEDLESS_SHARE * len(harmless))


if __name__ == "__main__":
    main()

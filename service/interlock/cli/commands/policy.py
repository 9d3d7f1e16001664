"""`interlock policy`."""

import sys
from pathlib import Path

import click

from interlock.cli.findings import verdict_text
from interlock.cli.policy_files import FILE, policy_option, read_commands, read_policy
from interlock.model.evaluation import Evaluation
from interlock.model.gates import Tier
from interlock.model.visible import abridged, visible
from interlock.policy.evaluate import classify
from interlock.present.masking import mask


@click.group()
def command() -> None:
    """Check a policy file, or see what it would change."""


@command.command()
@click.argument("file", type=FILE, envvar="INTERLOCK_POLICY")
def check(file: Path) -> None:
    """Name each mistake in FILE, with its place and fix, and try every example. Exits 2 on a mistake."""
    policy = read_policy(file)
    in_force = sum(gate.tier is not Tier.OFF for gate in policy.gates.values())
    click.echo(f"The policy is good: revision {policy.revision}, with {in_force} gates in force.")


@command.command()
@click.argument("new", type=FILE)
@click.option(
    "--commands", type=FILE, required=True, help='A JSON Lines file: {"command": "...", "cwd": "..."}.'
)
@click.option(
    "--cwd", default=".", help="The project folder, for lines that name none. By default, this one."
)
@policy_option
def diff(new: Path, commands: Path, cwd: str, policy_file: Path | None) -> None:
    """List the commands whose verdict NEW would change. Exits 1 if there are any."""
    old_policy, new_policy = read_policy(policy_file), read_policy(new)
    rows = read_commands(commands)
    cwd = str(Path(cwd).absolute())
    changed = 0
    for number, row in rows.items():
        before, after = (classify(policy, row.command, row.cwd or cwd) for policy in (old_policy, new_policy))
        if before.verdict is not after.verdict:
            changed += 1
            click.echo(f"line {number}: {_outcome(before)} -> {_outcome(after)}")
            click.echo(f"  {abridged(visible(mask(row.command)), 200)}")
    click.echo(f"{changed:,} of {len(rows):,} verdicts would change.")
    sys.exit(1 if changed else 0)


def _outcome(result: Evaluation) -> str:
    gates = ", ".join(dict.fromkeys(finding.gate for finding in result.findings))
    return verdict_text(result.verdict) + (f" ({gates})" if gates else "")

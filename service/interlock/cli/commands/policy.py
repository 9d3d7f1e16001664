"""`interlock policy`."""

import sys
from pathlib import Path

import click

from interlock.cli.policy_files import FILE, background_policy_file, policy_option, read_policy


@click.group()
def command() -> None:
    """Check a policy file, or see what it would change."""


@command.command()
@click.argument("file", type=FILE, envvar="INTERLOCK_POLICY")
def check(file: Path) -> None:
    """Name each mistake in FILE and in what it includes, and try every example. Exits 2 on a mistake."""
    from interlock.cli.policy_reports import summary

    click.echo("\n".join(summary(read_policy(file))))


@command.command()
@click.argument("new", type=FILE)
@click.argument("transcripts", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--commands", type=FILE, help='Use a JSON Lines file: {"command": "...", "cwd": "..."}.')
@click.option(
    "--cwd", default=".", help="The project folder, for lines that name none. By default, this one."
)
@click.option("--requester", default="", help="The name of the agent's token, for a policy with sections.")
@click.option("--group", "groups", multiple=True, help="A group of that token. May be repeated.")
@policy_option
def diff(
    *,
    new: Path,
    transcripts: tuple[Path, ...],
    commands: Path | None,
    cwd: str,
    requester: str,
    groups: tuple[str, ...],
    policy_file: Path | None,
) -> None:
    """List the calls whose verdict NEW would change. Exits 1 if there are any.

    The calls come from the transcripts that your agents keep, or from those at TRANSCRIPTS. None is run.
    """
    from interlock.cli import policy_reports
    from interlock.cli.call_files import read_calls
    from interlock.model.requests import Command, Request

    if commands and transcripts:
        raise click.UsageError("give either TRANSCRIPTS or --commands")
    old = policy_file or background_policy_file()
    if old and not policy_file and old.resolve() == new.resolve():
        click.echo("That is NEW itself, so it is compared with the defaults.", err=True)
        old = None
    policies = read_policy(old), read_policy(new)
    defaults = Request(Command(""), str(Path(cwd).absolute()), requester=requester, groups=groups)
    if commands:
        calls = ((f"line {number}", request) for number, request in read_calls(commands, defaults).items())
        changed = policy_reports.print_changes(*policies, calls)
    else:
        changed = policy_reports.print_changes(*policies, policy_reports.past_calls(transcripts, defaults))
    sys.exit(1 if changed else 0)

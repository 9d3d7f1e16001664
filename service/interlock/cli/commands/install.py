"""`interlock install`."""

import os
import shutil
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from interlock import agents
from interlock.cli.agent_options import agent_argument, find_target, project_option
from interlock.cli.storage import storage_options
from interlock.server.settings import Address

if TYPE_CHECKING:
    from interlock.agents.settings.layout import Target


@click.command()
@agent_argument
@project_option
@click.option("--no-server", is_flag=True, help="Start no server, now or with the agent: you run your own.")
@storage_options
def command(agent: str, project: bool, no_server: bool, state_dir: Path, database: str | None) -> None:
    """Guard an agent's commands and tools.

    This adds the hook and the MCP tools to the agent's settings, starts a server in the background, and
    has it start with the agent from now on. INTERLOCK_HTTP and INTERLOCK_ADDRESS name another server.
    """
    from interlock.agents.installer import Change, layout_of, project_root

    chosen, root = agents.named(agent), project_root() if project else None
    target = find_target(state_dir, autostart=not no_server)
    Change(chosen, root, state_dir, target)  # Refuse a broken file before starting anything.
    if not no_server:
        target = _with_server(target, database)
    changed = Change(chosen, root, state_dir, _for_a_team(target) if project else target).save()
    for path in changed:
        click.echo(f"Updated {path}")
    click.echo(f"Interlock is {'now' if changed else 'already'} installed for new {chosen.title} sessions.")
    if project:
        _advise_on_sharing(target)
    if advice := layout_of(chosen).advice:
        click.echo(advice)


def _with_server(target: "Target", database: str | None) -> "Target":
    """See that a server is running, and return where it is."""
    from interlock.agents.probe import server_problem
    from interlock.cli.commands.serve import repeated_settings
    from interlock.cli.daemon import Daemon

    daemon = Daemon(target.state_dir)
    if daemon.is_running:
        wanted, last = os.environ.get("INTERLOCK_POLICY"), daemon.last_start
        if wanted and last and last.settings.policy != Path(wanted).absolute():
            raise click.ClickException("Interlock is running with another policy; run `interlock stop` first")
        daemon.renew()
    problem = server_problem(target.http)
    if problem is None:
        click.echo(f"A server is already running at {target.http}. `interlock inbox` signs you in to it.")
        if daemon.is_running:
            return target
        # An automatic start would not know its settings, and so could run with a weaker policy.
        click.echo("It was not started with `--detach`, so keeping it running is up to you.")
        return replace(target, autostart=False)
    if not (_is_local(target.http) and problem.startswith("cannot reach")):
        raise click.ClickException(f"{problem}. To install without trying it, add --no-server")
    flags = ["--state-dir", str(target.state_dir), "--http", target.http]
    if database:
        flags += ["--database", database]
    if "INTERLOCK_ADDRESS" in os.environ and not os.environ.get("INTERLOCK_LISTEN"):
        flags += ["--listen", target.grpc]
    greeting = daemon.start(repeated_settings(flags))
    if greeting is None:
        raise click.ClickException(f"the background server is running, but the hook fails: {problem}")
    click.echo(f"{greeting}\n")
    return target


def _for_a_team(target: "Target") -> "Target":
    """Without the addresses that mean something only on this machine."""
    from interlock.agents.settings.layout import Target

    usual = Target(target.state_dir)
    return replace(
        target,
        http=usual.http if _is_local(target.http) else target.http,
        grpc=usual.grpc if _is_local(target.grpc) else target.grpc,
    )


def _advise_on_sharing(target: "Target") -> None:
    from interlock.agents.settings.layout import HOOK

    click.echo("You can commit these files. Whoever uses them needs Interlock installed and on their PATH.")
    if not shutil.which(HOOK.name):
        click.echo(f"`{HOOK.name}` is not on your own PATH, so the agent's calls are blocked until it is.")
    if _for_a_team(target) != target:
        variables = f"INTERLOCK_HTTP={target.http} and INTERLOCK_ADDRESS={target.grpc}"
        click.echo(f"Your server's addresses were left out, so start the agent with {variables}.")


def _is_local(address: str) -> bool:
    try:
        return Address.parse(address).is_local
    except ValueError:
        return False

"""`interlock install`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from interlock.cli.agents import agent_argument, project_option
from interlock.cli.storage import storage_options

if TYPE_CHECKING:
    from interlock.cli.agents.catalog import Target


@click.command()
@agent_argument
@project_option
@click.option("--no-server", is_flag=True, help="Start no server, now or with the agent: you run your own.")
@storage_options
def command(agent: str, project: bool, no_server: bool, state_dir: Path, database: str | None) -> None:
    """Guard an agent's shell commands.

    This adds the hook and the MCP tools to the agent's settings, starts a server in the background, and
    has it start with the agent from now on. INTERLOCK_HTTP and INTERLOCK_ADDRESS name another server.
    """
    from interlock.cli.agents.catalog import AGENTS, project_root
    from interlock.cli.agents.installer import Change, find_target

    chosen, root = AGENTS[agent], project_root() if project else None
    target = find_target(state_dir, autostart=not no_server)
    Change(chosen, root, state_dir, target)  # Refuse a broken file before starting anything.
    if not no_server:
        target = _with_server(target, database)
    changed = Change(chosen, root, state_dir, target).save()
    for path in changed:
        click.echo(f"Updated {path}")
    click.echo(f"Interlock is {'now' if changed else 'already'} installed for new {chosen.title} sessions.")
    if changed and project:
        click.echo("The entries name paths on this machine, so keep them out of your commits.")
    if chosen.advice:
        click.echo(chosen.advice)


def _with_server(target: "Target", database: str | None) -> "Target":
    """See that a server is running, and return where it is."""
    import os
    from dataclasses import replace

    from interlock.cli.agents.probe import server_problem
    from interlock.cli.daemon import Daemon, Launch
    from interlock.hosts.interaction import is_loopback

    daemon = Daemon(target.state_dir)
    problem = server_problem(target.http)
    if problem is None:
        wanted = os.environ.get("INTERLOCK_POLICY")
        if wanted and daemon.is_running and daemon.policy_file != Path(wanted).absolute():
            raise click.ClickException("Interlock is running with another policy; run `interlock stop` first")
        click.echo(f"A server is already running at {target.http}. `interlock inbox` signs you in to it.")
        if daemon.is_running:
            return target
        # An automatic start would not know its settings, and so could run with a weaker policy.
        click.echo("It was not started with `--detach`, so keeping it running is up to you.")
        return replace(target, autostart=False)
    is_here = target.http.startswith("unix:") or is_loopback(target.http.rpartition(":")[0])
    if not (is_here and problem.startswith("cannot reach")):
        raise click.ClickException(f"{problem}. To install without trying it, add --no-server")
    launch = daemon.repeated(Launch.here([]))
    if "INTERLOCK_ADDRESS" in os.environ:
        launch.settings["INTERLOCK_LISTEN"] = os.environ.get("INTERLOCK_LISTEN") or target.grpc
    if database:
        launch.settings["INTERLOCK_DATABASE"] = database
    greeting = daemon.start(launch)
    if greeting is None:
        raise click.ClickException(f"the background server is running, but the hook fails: {problem}")
    click.echo(f"{greeting}\n")
    return target

"""`interlock uninstall`."""

from pathlib import Path

import click

from interlock import agents
from interlock.cli.agent_options import agent_argument, project_option
from interlock.cli.storage import storage_options


@click.command()
@agent_argument
@project_option
@storage_options
def command(agent: str, project: bool, state_dir: Path, database: str | None) -> None:
    """Take Interlock out of an agent's settings.

    The server and the decision log are left as they are.
    """
    from interlock.agents.installer import Change, project_root

    changed = Change(agents.named(agent), project_root() if project else None, state_dir, None).save()
    for path in changed:
        click.echo(f"Removed Interlock from {path}")
    whose = "this project's" if project else "your"
    nothing = f"Interlock is not in {whose} {agents.named(agent).title} settings."
    click.echo("If no other agent needs the server, `interlock stop` ends it." if changed else nothing)

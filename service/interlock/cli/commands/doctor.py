"""`interlock doctor`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from interlock.cli.agents import NAMES
from interlock.cli.storage import storage_options

if TYPE_CHECKING:
    from interlock.cli.agents.checkup import Check


@click.command()
@click.argument("agent", type=click.Choice(NAMES, case_sensitive=False), required=False)
@storage_options
def command(agent: str | None, state_dir: Path, database: str | None) -> None:
    """Test each link from the agent's settings to the server, and name any that is broken."""
    is_broken = False
    for link, problem in _checks(agent, state_dir):
        is_broken |= bool(problem)
        if problem:
            click.echo(f"{click.style('BROKEN', fg='red')}  {link}\n        {problem}")
        else:
            click.echo(f"{click.style('ok', fg='green')}      {link}")
    raise SystemExit(int(is_broken))


def _checks(name: str | None, state_dir: Path) -> Iterator["Check"]:
    from interlock.cli.agents.catalog import AGENTS, project_root
    from interlock.cli.agents.checkup import Check, check_agent, check_server
    from interlock.cli.agents.installer import find_target

    yield from check_server(find_target(state_dir))
    is_installed = False
    for agent in [AGENTS[name]] if name else AGENTS.values():
        for root in (None, project_root()):
            if root and root == Path.home():
                continue
            for check in check_agent(agent, root):
                is_installed = True
                yield check
    if not is_installed:
        yield Check("an agent has the hook", f"none was found; run `interlock install {name or 'AGENT'}`")

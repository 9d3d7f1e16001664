"""For commands that act on an agent's settings."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from interlock import agents

if TYPE_CHECKING:
    from interlock.agents.settings.layout import Target

AGENT_NAME = click.Choice(agents.NAMES, case_sensitive=False)

agent_argument = click.argument("agent", type=AGENT_NAME)
project_option = click.option(
    "--project", is_flag=True, help="Change this repository's settings, not those of the user."
)


def find_target(state_dir: Path, autostart: bool = True) -> "Target":
    """The addresses in the environment, or else the background server's, or else the usual ones."""
    from interlock.agents.settings.layout import Target
    from interlock.cli.daemon import Daemon

    last, usual = Daemon(state_dir).last_start, Target(state_dir)
    return Target(
        state_dir.absolute(),
        os.environ.get("INTERLOCK_HTTP", "").strip() or (str(last.http) if last else usual.http),
        os.environ.get("INTERLOCK_ADDRESS", "").strip() or (str(last.grpc[0]) if last else usual.grpc),
        autostart,
    )

"""Wiring Interlock into coding agents: their settings files, a check of the result, and the MCP tools."""

import click

NAMES = ("claude", "codex", "gemini", "copilot", "cursor")


def _not_pi(_: click.Context, __: click.Parameter, name: str) -> str:
    if name == "pi":
        raise click.ClickException(
            "Pi takes an extension, which comes with the TypeScript client; docs/pi.md has the command"
        )
    return name


agent_argument = click.argument(
    "agent", type=click.Choice([*NAMES, "pi"], case_sensitive=False), callback=_not_pi
)
project_option = click.option(
    "--project", is_flag=True, help="Change this repository's settings, not those of the user."
)

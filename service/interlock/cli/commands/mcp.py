"""`interlock mcp`."""

import click

from interlock.cli.remote import address_option


@click.command()
@address_option
@click.option(
    "--session",
    envvar="INTERLOCK_SESSION_ID",
    show_envvar=True,
    default="",
    show_default="the one that the agent's hook sees",
    help="The session that the tools act on.",
)
@click.option(
    "--wait",
    type=click.FloatRange(0.01),
    default=45,
    show_default=True,
    help="Seconds that a tool waits for a human before it returns `pending`.",
)
def command(address: str, session: str, wait: float) -> None:
    """Serve the model's tools over MCP, on standard input and output."""
    import asyncio

    from interlock.agents.mcp_tools import serve
    from interlock_client import InterlockError

    try:
        asyncio.run(serve(address, session, wait))
    except InterlockError as error:
        raise click.ClickException(str(error)) from None

"""`interlock review`."""

from contextlib import suppress

import click

from interlock.cli.remote import address_option, as_reviewer


@click.command()
@click.argument("prompt_id", required=False)
@click.argument("choice", required=False)
@click.option("--comment", default="", help="Words for the agent, to go with CHOICE.")
@click.option("--list", "list_only", is_flag=True, help="Show what is pending, and leave.")
@click.option("--session", default="", help="Only this session's prompts.")
@address_option
def command(
    prompt_id: str | None, choice: str | None, comment: str, list_only: bool, session: str, address: str
) -> None:
    """Answer agents' prompts as they come.

    With PROMPT_ID and CHOICE (approve, decline or an option's id), answer that prompt and leave.
    The token is INTERLOCK_REVIEWER_TOKEN, or is asked for.
    """
    from rich.console import Console

    from interlock.cli.cards import card
    from interlock.cli.review_desk import ReviewDesk, outcome

    if prompt_id and not choice:
        raise click.UsageError("give a choice too: approve, decline or an option's id")
    console = Console()
    with as_reviewer(address) as reviewer:
        if prompt_id and choice:
            click.echo(outcome(reviewer.answer(prompt_id, choice, comment=comment)))
        elif list_only:
            console.print(*(list(map(card, reviewer.pending(session))) or ["Nothing is pending."]))
        else:
            with suppress(KeyboardInterrupt):
                ReviewDesk(reviewer, console, session).run()

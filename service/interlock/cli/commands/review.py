"""`interlock review`."""

from contextlib import suppress
from typing import Any

import click

from interlock.cli.reviewer_access import access_options, open_reviewer


@click.command()
@click.argument("prompt_id", required=False)
@click.argument("choice", required=False)
@click.option("--comment", default="", help="Words for the agent, to go with CHOICE.")
@click.option(
    "--scope",
    type=click.Choice(["once", "session", "project"]),
    show_default="once",
    help="How far the approval in CHOICE reaches. The prompt's card says what each would cover.",
)
@click.option("--list", "list_only", is_flag=True, help="Show what is pending, and leave.")
@click.option("--session", default="", help="Only this session's prompts.")
@access_options
def command(
    prompt_id: str | None,
    choice: str | None,
    comment: str,
    scope: str | None,
    list_only: bool,
    session: str,
    **access: Any,
) -> None:
    """Answer agents' prompts as they come.

    With PROMPT_ID and CHOICE (approve, decline or an option's id), answer that prompt and leave.
    On the server's machine no token is needed. Elsewhere it is INTERLOCK_REVIEWER_TOKEN, or is asked for.
    """
    from rich.console import Console

    from interlock.cli import cards
    from interlock.cli.terminal_review import TerminalReview, card_of, send_answer
    from interlock.model.grants import ApprovalScope

    if prompt_id and not choice:
        raise click.UsageError("give a choice too: approve, decline or an option's id")
    if scope and not choice:
        raise click.UsageError("--scope goes with a prompt's id and `approve`")
    console = Console()
    with open_reviewer(**access) as reviewer:
        if prompt_id and choice:
            answer = cards.Answer(choice, ApprovalScope(scope) if scope else None)
            click.echo(cards.outcome(send_answer(reviewer, prompt_id, answer, comment)))
        elif list_only:
            panels = [cards.panel(card_of(message)) for message in reviewer.pending(session)]
            console.print(*(panels or ["Nothing is pending."]))
        else:
            with suppress(KeyboardInterrupt):
                TerminalReview(reviewer, console, session).run()

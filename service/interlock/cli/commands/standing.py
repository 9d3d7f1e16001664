"""`interlock standing`."""

from typing import Any

import click

from interlock.cli.reviewer_access import access_options, open_reviewer


@click.command()
@click.option("--revoke", "revoked", metavar="ID", help="End this approval.")
@click.option("--project", default="", help="Only those of the project with this path or name.")
@access_options
def command(revoked: str | None, project: str, **access: Any) -> None:
    """List the standing approvals that are in force, or revoke one.

    A standing approval lets an agent repeat one act, for a session or in a project, without asking again.
    """
    from interlock.cli import from_wire
    from interlock.cli.log_lines import local_time
    from interlock.model.visible import visible
    from interlock.present.session_views import standing_approval

    with open_reviewer(**access) as reviewer:
        if revoked is not None:
            reviewer.revoke_approval(revoked)
            click.echo(f"{visible(revoked)} is revoked.")
            return
        approvals = list(map(from_wire.standing_approval, reviewer.standing_approvals(project=project)))
    for approval in approvals:
        shown = standing_approval(approval)
        click.echo(f"{shown.id}: {shown.title}, until {local_time(approval.expires_at)}")
        click.echo(f"  Covers: {shown.covers}")
        for detail in shown.details:
            click.echo(f"  {detail.label}: {detail.text}")
    if not approvals:
        click.echo("No standing approval is in force.", err=True)

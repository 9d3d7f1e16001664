"""`interlock replay`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from interlock.cli.agent_options import AGENT_NAME
from interlock.cli.policy_files import background_policy_file, policy_option, read_policy

if TYPE_CHECKING:
    from interlock.agents.transcripts import Transcript


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--agent", "agent_names", type=AGENT_NAME, multiple=True, help="Read only this agent's. May be repeated."
)
@click.option("--list", "lists_calls", is_flag=True, help="Also list each call that would have been stopped.")
@policy_option
def command(
    paths: tuple[Path, ...], agent_names: tuple[str, ...], lists_calls: bool, policy_file: Path | None
) -> None:
    """Show what Interlock would have asked in your agents' past sessions.

    This reads the transcripts that the agents keep, or those at PATHS. It runs nothing and needs no server.
    """
    from rich.console import Console
    from rich.progress import Progress

    from interlock.agents.transcripts import read_requests
    from interlock.cli.replay_report import ReplayReport
    from interlock.model.visible import visible

    report = ReplayReport(read_policy(policy_file or background_policy_file()))
    transcripts = _transcripts(paths, agent_names)
    if not transcripts:
        click.echo("No transcript was found. To read one from elsewhere, run `interlock replay PATH`.")
        return
    seen: set[str] = set()
    errors = Console(stderr=True)
    with Progress(console=errors, transient=True, disable=not errors.is_terminal) as progress:
        bar = progress.add_task("Reading transcripts", total=sum(each.size for each in transcripts))
        for transcript in transcripts:
            try:
                report.add(transcript.agent.title, read_requests(transcript, seen))
            except OSError as error:
                click.echo(visible(f"{transcript.path} was skipped: {error.strerror}"), err=True)
            progress.advance(bar, transcript.size)
    click.echo("\n".join(report.lines(lists_calls)))


def _transcripts(paths: tuple[Path, ...], agent_names: tuple[str, ...]) -> list["Transcript"]:
    from interlock.agents.transcripts import find_transcripts, transcripts_at

    if not paths:
        return find_transcripts(agent_names)
    found = [transcript for path in paths for transcript in transcripts_at(path)]
    return [transcript for transcript in found if not agent_names or transcript.agent.name in agent_names]

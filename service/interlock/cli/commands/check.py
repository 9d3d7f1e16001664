"""`interlock check`."""

import sys
from pathlib import Path

import click

from interlock.cli.policy_files import FILE, background_policy_file, policy_option, read_policy

_DIALECTS = ("bash", "zsh", "powershell", "cmd")


@click.command()
@click.argument("text", metavar="[COMMAND]", required=False)
@click.option("--disk", is_flag=True, help="Look at the files and the repository, as for an agent's call.")
@click.option("--tool", metavar="NAME", help="Check a call of this tool. COMMAND is then its input, as JSON.")
@click.option("--dialect", type=click.Choice(_DIALECTS), help="The shell. By default, both bash and zsh.")
@click.option("--jsonl", type=FILE, help='Check each line of a file: {"command": "...", "cwd": "..."}.')
@click.option("--cwd", default=".", help="The folder that it runs in. By default, this one.")
@click.option("--project", help="The project's root. By default, the folder that it runs in.")
@click.option("--requester", default="", help="The name of the agent's token, for a policy with sections.")
@click.option("--group", "groups", multiple=True, help="A group of that token. May be repeated.")
@click.option("--json", "as_json", is_flag=True, help="Print each result as ClassifyCommand returns it.")
@policy_option
def command(
    *,
    text: str | None,
    disk: bool,
    tool: str | None,
    dialect: str | None,
    jsonl: Path | None,
    cwd: str,
    project: str | None,
    requester: str,
    groups: tuple[str, ...],
    as_json: bool,
    policy_file: Path | None,
) -> None:
    """Say what a command or a tool call needs before it may run. No server is needed, and nothing is run.

    COMMAND is one quoted string, or - for standard input. Without --disk, its text alone decides. The exit
    status is that of the strictest verdict: 0 allow, 10 needs a departure, 20 needs approval, 30 deny.
    Bad input is 2.
    """
    from interlock.cli.checking import Checker, action_of
    from interlock.model.requests import Request

    if (text is None) == (jsonl is None):
        raise click.UsageError("give either one COMMAND, in quotes, or --jsonl FILE")
    request = Request(
        action_of(sys.stdin.read() if text == "-" else text or "", tool, dialect),
        cwd=str(Path(cwd).absolute()),
        project=str(Path(project).absolute()) if project else "",
        home=str(Path.home()) if disk else "",
        requester=requester,
        groups=groups,
    )
    policy = read_policy(policy_file or background_policy_file())
    checker = Checker(policy, looks_at_disk=disk, prints_json=as_json)
    sys.exit(checker.check_file(jsonl, request) if jsonl else checker.check(request))

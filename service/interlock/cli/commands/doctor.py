"""`interlock doctor`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from interlock import agents
from interlock.cli.agent_options import AGENT_NAME, find_target
from interlock.cli.remote import as_agent
from interlock.cli.storage import storage_options

if TYPE_CHECKING:
    from interlock.agents.checkup import Check


@click.command()
@click.argument("agent", type=AGENT_NAME, required=False)
@storage_options
def command(agent: str | None, state_dir: Path, database: str | None) -> None:
    """Test each link from the agent's settings to the server, and name any that is broken."""
    is_broken = False
    for checks in (_server_checks(state_dir), _agent_checks(agent)):
        for link, problem, is_warning in checks:
            if problem is None:
                click.echo(f"{click.style('ok', fg='green')}      {link}")
                continue
            is_broken = is_broken or not is_warning
            label = click.style("WARNING", fg="yellow") if is_warning else click.style("BROKEN ", fg="red")
            click.echo(f"{label} {link}\n        {problem}")
    raise SystemExit(int(is_broken))


def _server_checks(state_dir: Path) -> Iterator["Check"]:
    from interlock.agents.checkup import Check
    from interlock.agents.probe import server_problem, server_reads_tools
    from interlock.cli.daemon import Daemon

    daemon, target = Daemon(state_dir), find_target(state_dir)
    last = daemon.last_start
    if last and last.settings.policy:
        yield Check(f"the policy in {last.settings.policy} loads", _policy_problem(last.settings.policy))
    if last and daemon.renew():
        yield Check("the background server ran older code, and has been replaced")
    problem = server_problem(target.http)
    yield Check(f"the server decides hook events at {target.http}", problem)
    if problem is None and not server_reads_tools(target.http):
        advice = "it guards only shell commands; upgrade it, and start it again"
        yield Check("the server is older than this installation", advice, is_warning=True)
    problem = _grpc_problem(target.grpc)
    yield Check(f"the server answers gRPC at {target.grpc}", problem)
    if problem is None and (watched := _watched_gates(target.grpc)):
        meaning = "such calls are not stopped, and the log only records what would have happened"
        yield Check(f"watch mode is on for {watched}", meaning, is_warning=True)


def _agent_checks(name: str | None) -> Iterator["Check"]:
    from interlock.agents.checkup import AgentCheckup, Check
    from interlock.agents.installer import layout_of, project_root

    is_installed, root = False, project_root()
    for agent in [agents.named(name)] if name else [each for each in agents.every_agent() if each.layout]:
        layout = layout_of(agent)
        has_project = layout.has_project_settings and root != Path.home()
        for project in (None, root) if has_project else (None,):
            for check in AgentCheckup(agent, layout, project).checks(_grpc_problem):
                is_installed = True
                yield check
    if not is_installed:
        yield Check("an agent has the hook", f"none was found; run `interlock install {name or 'AGENT'}`")


def _policy_problem(file: Path) -> str | None:
    from interlock.cli.policy_files import read_policy

    try:
        read_policy(file)
    except click.ClickException as error:
        return f"the server cannot start again with it: {error.message}"
    return None


def _grpc_problem(address: str) -> str | None:
    try:
        with as_agent(address) as client:
            client.list_gates()
    except click.ClickException as error:
        return error.message
    return None


def _watched_gates(address: str) -> str | None:
    with as_agent(address) as client:
        gates = client.list_gates().gates
    watched = [gate.id for gate in gates if gate.watch]
    enforced = [gate.id for gate in gates if not gate.watch]
    if not watched:
        return None
    if len(watched) <= len(enforced):
        return ", ".join(watched)
    return f"every gate but {', '.join(enforced)}" if enforced else "every gate"

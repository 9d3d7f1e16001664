"""`interlock run-args`."""

import json
import os
import shlex

import click

from interlock.cli.remote import address_option, as_agent
from interlock.policy.settings import Thinking


@click.command()
@click.argument("instruction")
@click.option("--tier", required=True, type=click.Choice(["architect", "planner", "worker", "verifier"]))
@click.option("--issue", required=True, help="The piece of work.")
@click.option("--stage", required=True, help="The stage of that work.")
@click.option("--run-id", default="", help="Keeps this run's sessions apart from an earlier run's.")
@click.option("--skill", "skills", multiple=True, metavar="PATH", help="A skill file. May be repeated.")
@click.option("--input", "inputs", multiple=True, metavar="PATH", help="An input file. May be repeated.")
@click.option("--worktree", default=os.getcwd, show_default="this folder", help="The folder to work in.")
@click.option("--model", metavar="PROVIDER/MODEL:THINKING", help="Replaces the tier's model.")
@click.option("--json", "as_json", is_flag=True, help="Print argv, session_id, model and cwd as JSON.")
@address_option
def command(tier: str, model: str | None, as_json: bool, address: str, **spec: str) -> None:
    """Print the command that runs one step in Pi.

    Put -- before an INSTRUCTION that starts with a hyphen.
    """
    from interlock_client.v1 import hosts_pb2 as pb

    overrides = {}
    if model is not None:
        provider, _, rest = model.partition("/")
        name, _, thinking = rest.rpartition(":")
        if thinking not in list(Thinking):
            message = f"write PROVIDER/MODEL:THINKING, where THINKING is one of {', '.join(Thinking)}"
            raise click.BadParameter(message, param_hint="--model")
        level = pb.Thinking.Value(f"THINKING_{thinking.upper()}")
        overrides[tier] = pb.ModelSpec(provider=provider, model=name, thinking=level)
    with as_agent(address) as client:
        run = client.build_run_args(
            pb.RunSpec(tier=pb.RunTier.Value(f"RUN_TIER_{tier.upper()}"), **spec), overrides
        )
    if as_json:
        fields = {"argv": list(run.argv), "session_id": run.session_id, "model": run.model, "cwd": run.cwd}
        click.echo(json.dumps(fields))
    else:
        click.echo(f"cd -- {shlex.quote(run.cwd)} && pi {shlex.join(run.argv)}", color=True)

"""What the background server's own processes, and the hook, run. It is no part of the command line."""

import importlib
import os
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import click

from interlock.agents.settings.files import replace_file
from interlock.cli import start_records
from interlock.cli.daemon import TIMEOUT_SECONDS, Daemon, own_command, upgrades
from interlock.cli.storage import storage_options
from interlock.server.settings import Address, StartupError


@click.group()
def main() -> None:
    """Look after the background server."""


@main.command()
@storage_options
def serve(state_dir: Path, database: str | None) -> None:
    """Be the server. The settings come on standard input, and one report goes to standard output."""
    stamp, daemon = upgrades.code_stamp(), Daemon(state_dir)
    report_pipe = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    from interlock.server.main import Listening, run

    def report(outcome: start_records.Ready | start_records.Failed) -> None:
        with report_pipe:
            report_pipe.write(start_records.encode(outcome))

    def have_it_replaced() -> None:
        subprocess.run(own_command("renew", "--state-dir", str(state_dir)), start_new_session=True)

    def on_listening(listening: Listening) -> None:
        report(start_records.Ready(listening.http, listening.grpc, stamp, listening.greeting))
        threading.Thread(target=upgrades.watch, args=(stamp, have_it_replaced), daemon=True).start()

    with daemon.life_lock().acquire(TIMEOUT_SECONDS):
        replace_file(daemon.pid_file, b"%d\n" % os.getpid())
        try:
            run(start_records.decode_settings(sys.stdin.buffer.read()), on_listening)
        except StartupError as error:
            report(start_records.Failed(str(error)))


@main.command()
@click.option("--http", type=Address.parse, help="Act only on a server at this address.")
@storage_options
def renew(http: Address | None, state_dir: Path, database: str | None) -> None:
    """Replace a server that runs older code. The status is 0 if a current one now runs."""
    daemon = Daemon(state_dir)
    if daemon.last_start is None or (http and not _may_serve(daemon, http)):
        sys.exit(1)
    importlib.import_module("interlock.server.main")  # A broken installation must not cost a working server.
    # Another process may have replaced it first, and then a hook must ask again all the same.
    sys.exit(0 if daemon.renew() or daemon.is_running else 1)


@main.command()
@click.option("--http", type=Address.parse, required=True, help="Where a hook has found no server.")
@click.option("--new-session", is_flag=True, help="Start it even if the user has stopped it.")
@click.option("--may-be-first", is_flag=True, help="With a new session, start it even if it has never run.")
@storage_options
def revive(
    http: Address, new_session: bool, may_be_first: bool, state_dir: Path, database: str | None
) -> None:
    """Start the server again. The status is 0 if it now runs. No agent may read its greeting."""
    from interlock.cli.commands.serve import settings_of

    daemon = Daemon(state_dir)
    last = daemon.last_start
    if not _may_serve(daemon, http):
        sys.exit(1)
    if not new_session:
        sys.exit(0 if last and daemon.revive() else 1)
    if last:
        daemon.start(last.settings_to_repeat())
    elif may_be_first:
        daemon.start(replace(settings_of(["--state-dir", str(state_dir)]), http=http))
    else:
        raise click.ClickException(
            f"the server's settings are gone from {state_dir}, and the defaults may be weaker. Ask the user"
            " to run `interlock serve --detach`, with `--policy` if they have a policy file"
        )


def _may_serve(daemon: Daemon, http: Address) -> bool:
    last = daemon.last_start
    if last is None:
        return http.is_local
    is_same_port = (last.http.port, last.http.path) == (http.port, http.path)
    return last.http == http or (http.is_local and is_same_port)


main()

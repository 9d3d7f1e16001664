"""The server in the background: `serve --detach`, `stop`, and the start that comes with an agent's session.

INVARIANT: the detached server holds `server.lock` for as long as it lives, and writes `server.pid` once it
has the lock. Starting and stopping both hold `control.lock`, so neither can read an earlier server's pid.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path

import click
import msgspec
from click.core import ParameterSource
from filelock import FileLock, Timeout

from interlock.cli.files import replace_file

_PATIENCE = 60
_POLL_SECONDS = 0.02
_FILES = {f"INTERLOCK_{name}" for name in ("POLICY", "TLS_CERT", "TLS_KEY", "TLS_CLIENT_CA")}
_TOKENS = ("INTERLOCK_AGENT_TOKEN", "INTERLOCK_REVIEWER_TOKEN")


class Launch(msgspec.Struct, frozen=True):
    """How a server was started, kept so that the next automatic start has the same policy and ports."""

    args: list[str]
    cwd: str
    settings: dict[str, str]
    """The INTERLOCK_ variables, without the tokens."""
    http: str = ""
    grpc: str = ""

    @classmethod
    def here(cls, args: Sequence[str]) -> "Launch":
        settings = {name: value for name, value in os.environ.items() if _is_setting(name)}
        return cls(list(args), os.getcwd(), settings)


class Daemon:
    """The one detached server of a state folder."""

    def __init__(self, state_dir: Path) -> None:
        self._folder = state_dir.absolute()
        self.log = self._folder / "server.log"

    @property
    def last_launch(self) -> Launch | None:
        try:
            return msgspec.json.decode((self._folder / "launch.json").read_bytes(), type=Launch)
        except (OSError, msgspec.DecodeError):
            return None

    def repeated(self, launch: Launch) -> Launch:
        """The last launch, if there was one, but for what this one's variables change."""
        if not (earlier := self.last_launch):
            return launch
        changed = dict(launch.settings.items() - earlier.settings.items())
        for name in changed.keys() & _FILES:
            changed[name] = changed[name] and os.path.join(launch.cwd, changed[name])
        flags = {name.replace("INTERLOCK_", "--").replace("_", "-").lower() for name in changed}
        args = [
            word
            for before, word in pairwise(["", *earlier.args])
            if before not in flags and word.partition("=")[0] not in flags
        ]
        return msgspec.structs.replace(earlier, args=args, settings=earlier.settings | changed)

    @property
    def is_running(self) -> bool:
        with self._control():
            return self._pid() is not None

    @property
    def policy_file(self) -> Path | None:
        """The one that the last launch named."""
        if not (launch := self.last_launch):
            return None
        words = [piece for word in launch.args for piece in word.split("=", 1)]
        named = [value for flag, value in pairwise(words) if flag == "--policy"]
        name = named[-1] if named else launch.settings.get("INTERLOCK_POLICY")
        return Path(launch.cwd, name) if name else None

    def start(self, launch: Launch) -> str | None:
        """Return the server's greeting, or None if it is running already.

        The greeting may hold the reviewer's token, so it passes through no file that has a name.
        """
        with self._control(), tempfile.TemporaryFile(dir=self._folder) as greeting:
            if self._pid():
                return None
            with suppress(FileNotFoundError):
                self.log.replace(self.log.with_suffix(".log.1"))
            inherited = {name: value for name, value in os.environ.items() if not _is_setting(name)}
            with open(os.open(self.log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "wb") as log:
                process = subprocess.Popen(
                    [sys.executable, "-P", "-m", __spec__.name, "serve", self._folder, *launch.args],
                    env=inherited | launch.settings | {"INTERLOCK_STATE_DIR": str(self._folder)},
                    cwd=launch.cwd if os.path.isdir(launch.cwd) else self._folder,
                    stdin=subprocess.DEVNULL,
                    stdout=greeting,
                    stderr=log,
                    start_new_session=True,
                )
            http, grpc = self._await_listening(process)
            started = msgspec.structs.replace(launch, http=http, grpc=grpc)
            replace_file(self._folder / "launch.json", msgspec.json.encode(started))
            return os.pread(greeting.fileno(), 1 << 16, 0).decode().rstrip()

    def stop(self) -> bool:
        """Say whether there was a server to stop."""
        with self._control():
            pid = self._pid()
            if not pid:
                return False
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)
            try:
                with self._life().acquire(_PATIENCE, _POLL_SECONDS):
                    return True
            except Timeout:
                raise click.ClickException(f"process {pid} has not stopped; see {self.log}") from None

    def serve(self, args: Sequence[str]) -> None:
        """Be the detached server."""
        from interlock.cli import main

        with self._life().acquire(_PATIENCE):
            replace_file(self._folder / "server.pid", b"%d\n" % os.getpid())
            main(["serve", *args], prog_name="interlock")

    def _life(self) -> FileLock:
        return FileLock(self._folder / "server.lock")

    def _pid(self) -> int | None:
        try:
            with self._life().acquire(timeout=0):
                return None
        except Timeout:
            return int((self._folder / "server.pid").read_text())

    @contextmanager
    def _control(self) -> Iterator[None]:
        if sys.platform == "win32":
            raise click.ClickException("Windows has no background server; run `interlock serve`, or use WSL")
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self._folder / "control.lock"):
                yield
        except OSError as error:
            raise click.ClickException(f"cannot use the state folder {self._folder}: {error}") from None

    def _await_listening(self, process: subprocess.Popen[bytes]) -> tuple[str, str]:
        """The HTTP and gRPC addresses that the server has logged."""
        deadline = time.monotonic() + _PATIENCE
        while process.poll() is None and time.monotonic() < deadline:
            for line in self.log.read_bytes().split(b"\n")[:-1]:
                if line.startswith(b"{") and (event := json.loads(line)).get("event") == "listening":
                    return event["http"], event["grpc"][0]
            time.sleep(_POLL_SECONDS)
        process.kill()
        process.wait()
        said = self.log.read_text(errors="replace").strip().removeprefix("Error: ")
        raise click.ClickException(f"the server did not start: {said or 'it gave no reason'}")


def detach(args: Sequence[str]) -> None:
    """Run `interlock serve ARGS` in the background, and print its greeting once it is listening."""
    from interlock.cli.commands.serve import command

    context = command.make_context("serve", list(args))
    daemon, launch = Daemon(context.params["state_dir"]), Launch.here(args)
    flags = {
        name for name in context.params if context.get_parameter_source(name) is ParameterSource.COMMANDLINE
    }
    if flags <= {"state_dir"}:  # As the hook advises, which must not drop the policy.
        launch = daemon.repeated(launch)
    if greeting := daemon.start(launch):
        click.echo(f"{greeting}\nIt runs in the background until `interlock stop`, and logs to {daemon.log}")
    elif (running := daemon.last_launch) and (running.args, running.settings) == (
        launch.args,
        launch.settings,
    ):
        click.echo(f"Interlock is already running: gRPC on {running.grpc}, HTTP on {running.http}.")
    else:
        raise click.ClickException("Interlock is running with other settings; run `interlock stop` first")


def _is_setting(name: str) -> bool:
    return name.startswith("INTERLOCK_") and name not in _TOKENS


if __name__ == "__main__":
    _, _action, _folder, *_args = sys.argv
    _daemon = Daemon(Path(_folder))
    if _action == "serve":
        _daemon.serve(_args)
    else:
        try:  # An agent's session is starting. The greeting is dropped: no agent may read it.
            _daemon.start(_daemon.last_launch or Launch.here([]))
        except click.ClickException as error:
            sys.exit(error.message)

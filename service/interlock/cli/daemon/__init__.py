"""The server in the background: starting it, stopping it, and replacing it after an upgrade.

INVARIANT: the background server holds `server.lock` for as long as it lives, and writes `server.pid` once it
has the lock. Starting and stopping both hold `control.lock`, so neither can read an earlier server's pid.
"""

import os
import select
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click
from filelock import FileLock, Timeout

from interlock.cli import start_records
from interlock.cli.daemon.upgrades import code_stamp
from interlock.cli.start_records import Failed, LastStart, Ready
from interlock.server.settings import Settings

TIMEOUT_SECONDS = 60
"""How long a server may take to start or to stop."""
_POLL_SECONDS = 0.02


class Daemon:
    """The one background server of a state folder."""

    def __init__(self, state_dir: Path) -> None:
        self.folder = state_dir.absolute()
        self.log = self.folder / "server.log"
        self.pid_file = self.folder / "server.pid"
        self._stop_mark = self.folder / "server.stopped"

    @property
    def last_start(self) -> LastStart | None:
        return start_records.read_last_start(self.folder)

    @property
    def is_running(self) -> bool:
        with self._control():
            return self._pid() is not None

    def start(self, settings: Settings) -> str | None:
        """Return the server's greeting, or None if it is running already."""
        with self._control():
            return None if self._pid() else self._start(settings)

    def revive(self) -> bool:
        """Repeat the last start unless the user has stopped the server, and say whether it now runs."""
        with self._control():
            if self._pid():
                return True
            last = self.last_start
            if last is None or self._stop_mark.exists():
                return False
            self._start(last.settings_to_repeat())
            return True

    def renew(self) -> bool:
        """Replace a server that runs other code than is installed now, and say whether there was one.

        Prompts are in the database, and whoever waits for one asks again, so no wait is lost.
        """
        with self._control():
            pid, last = self._pid(), self.last_start
            if pid is None or last is None or last.code_stamp == code_stamp():
                return False
            settings = last.settings_to_repeat()
            self._stop(pid)
            self._start(settings)
            return True

    def stop(self) -> bool:
        """Stop the server for good, and say whether one was running."""
        with self._control():
            self._stop_mark.touch()
            pid = self._pid()
            if pid:
                self._stop(pid)
            return pid is not None

    def life_lock(self) -> FileLock:
        return FileLock(self.folder / "server.lock")

    def _start(self, settings: Settings) -> str:
        with suppress(FileNotFoundError):
            self.log.replace(self.log.with_suffix(".log.1"))
        with open(os.open(self.log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "wb") as log:
            process = subprocess.Popen(
                own_command("serve", "--state-dir", str(self.folder)),
                cwd="/",
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,
            )
        report = _hand_over(process, settings)
        if not isinstance(report, Ready):
            process.kill()
            process.wait()
            reason = report.reason if report else f"it gave no reason; see {self.log}"
            raise click.ClickException(f"the server did not start: {reason}")
        start_records.write_last_start(self.folder, settings, report)
        self._stop_mark.unlink(missing_ok=True)
        return report.greeting

    def _stop(self, pid: int) -> None:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGTERM)
        try:
            with self.life_lock().acquire(TIMEOUT_SECONDS, _POLL_SECONDS):
                return
        except Timeout:
            raise click.ClickException(f"process {pid} has not stopped; see {self.log}") from None

    def _pid(self) -> int | None:
        try:
            with self.life_lock().acquire(timeout=0):
                return None
        except Timeout:
            return int(self.pid_file.read_text())

    @contextmanager
    def _control(self) -> Iterator[None]:
        if sys.platform == "win32":
            raise click.ClickException("Windows has no background server; run `interlock serve`, or use WSL")
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self.folder / "control.lock"):
                yield
        except OSError as error:
            raise click.ClickException(f"cannot use the state folder {self.folder}: {error}") from None


def own_command(*arguments: str) -> list[str]:
    """The command that runs this package's `__main__`."""
    return [sys.executable, "-P", "-m", __name__, *arguments]


def _hand_over(process: subprocess.Popen[bytes], settings: Settings) -> Ready | Failed | None:
    """Send a new server its settings, and wait for its report. Both hold secrets, so both use pipes."""
    assert process.stdin
    assert process.stdout
    with suppress(BrokenPipeError), process.stdin:
        process.stdin.write(start_records.encode(settings))
    with process.stdout:
        has_spoken, _, _ = select.select([process.stdout], [], [], TIMEOUT_SECONDS)
        line = process.stdout.readline() if has_spoken else b""
    return start_records.decode_report(line) if line else None

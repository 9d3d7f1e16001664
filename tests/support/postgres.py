"""A real Postgres cluster in a temp folder, on a free loopback port."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg

_NOBODY = 65534
_AS_NOBODY = ["setpriv", f"--reuid={_NOBODY}", f"--regid={_NOBODY}", "--clear-groups"]


def find_programs():
    """The folder that holds `initdb` and `pg_ctl`, if Postgres is installed."""
    on_path = shutil.which("initdb")
    found = [Path(on_path).resolve()] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return found[-1].parent if found else None


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Postgres:
    """Use as a context manager. Postgres refuses to run as root, so then it runs as `nobody`."""

    def __init__(self):
        self._programs = find_programs()
        # Not subprocess's `user`: that makes a full fork, which gRPC's threads do not survive.
        self._as_owner = _AS_NOBODY if os.geteuid() == 0 else []
        self._names = (f"test_{number}" for number in itertools.count())
        self.folder = Path(tempfile.mkdtemp(prefix="interlock-postgres-"))
        self.port = free_port()

    def __enter__(self):
        if self._as_owner:
            os.chown(self.folder, _NOBODY, _NOBODY)
        self._run(
            "initdb", "--username=interlock", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"
        )
        self.start()
        return self

    def __exit__(self, *_):
        self.stop(check=False)
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        self._run("pg_ctl", "start", "--wait", f"--log={self.folder}/log", f"--options={options}")

    def stop(self, check=True):
        """Stop with no checkpoint, as in a crash."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate", check=check)

    def refuse_file_writes(self):
        """Until the next start, the kernel fails every write that the cluster makes to a file."""
        for pid in self._processes():
            subprocess.run([*self._as_owner, "prlimit", f"--pid={pid}", "--fsize=0:"], capture_output=True)

    @contextmanager
    def frozen(self):
        """Connections stay open, and nothing answers on them."""
        processes = self._processes()

        def send(number):
            for pid in processes:
                with suppress(ProcessLookupError):
                    os.kill(pid, number)

        send(signal.SIGSTOP)
        try:
            yield
        finally:
            send(signal.SIGCONT)

    def _processes(self):
        with psycopg.connect(self.url()) as connection:
            children = connection.execute("SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()")
            postmaster = int((self.folder / "data/postmaster.pid").read_text().split()[0])
            return [postmaster, *(pid for (pid,) in children)]

    def url(self, name="postgres"):
        return f"postgresql://interlock@127.0.0.1:{self.port}/{name}"

    def new_database(self):
        """Make an empty database, and return its URL."""
        name = next(self._names)
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def _run(self, program, *arguments, check=True):
        command = [*self._as_owner, self._programs / program, f"--pgdata={self.folder}/data", *arguments]
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        assert not check or result.returncode == 0, result.stdout + result.stderr

"""What the rows share: the commands, the servers and the drivers."""

import json
import os
import random
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import click

from benchmarks.load.machine import SERVER_CORE, on_core
from benchmarks.load.results import Sample
from interlock.model.evaluation import ORDINARY
from interlock.model.requests import Command, Request
from interlock.policy.evaluate import evaluate
from interlock.policy.loader import load_policy
from interlock_client import Client, Settings
from tests.support.postgres import Postgres, free_port
from tests.support.server import INTERLOCK, REVIEWER_TOKEN, Server, until

HERE = Path(__file__).parent
HELD_OUT, TUNING = "held-out", "tuning"
CWD = "/home/dev/project"
ENGINES = ("SQLite", "Postgres")
SAFETY_NET = "cc-safety-net@2.4.5"
_AGENT_TOKEN = "agent-token-for-the-load-test"


@dataclass(frozen=True, slots=True)
class Peer:
    address: str
    process: subprocess.Popen[bytes]


@dataclass
class Bench:
    source: Path
    """JSON lines, each with a `command` and its `source`."""
    half: str
    """Every other source, in the order of their names, is for tuning. Figures come from the rest."""
    seconds: float
    rounds: int
    scale: float
    """The share of the full number of waits and log rows."""
    folder: Path
    cleanup: ExitStack

    @cached_property
    def commands(self) -> list[str]:
        """Distinct, and shuffled so that a short run is a fair sample."""
        lines = self.source.read_text(encoding="utf-8").split("\n")
        rows = [json.loads(line) for line in lines if line.strip()]
        sources = sorted({row.get("source", "") for row in rows})
        chosen = sources[1::2] if self.half == TUNING else sources[::2]
        commands = sorted({row["command"] for row in rows if row.get("source", "") in chosen})
        random.Random(0).shuffle(commands)
        return commands

    @cached_property
    def ordinary_commands(self) -> list[str]:
        """Those that need neither a human nor a look at the disk."""
        policy = load_policy()
        return [
            command
            for command in self.commands
            if evaluate(policy, Request(Command(command), CWD), {}) is ORDINARY
        ]

    @cached_property
    def corpus(self) -> Path:
        return self.as_file(self.commands)

    def as_file(self, commands: list[str]) -> Path:
        file = self.new_folder() / "commands.json"
        file.write_text(json.dumps(commands))
        return file

    @cached_property
    def env(self) -> dict[str, str]:
        """A bare environment, with a home folder of its own. Some variables slow a peer's start."""
        return {
            "PATH": os.environ["PATH"],
            "HOME": str(self.new_folder()),
            "INTERLOCK_AGENT_TOKEN": _AGENT_TOKEN,
            "INTERLOCK_REVIEWER_TOKEN": REVIEWER_TOKEN,
        }

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    @cached_property
    def _postgres(self) -> Postgres:
        cluster: Postgres = self.cleanup.enter_context(Postgres())
        return cluster

    def new_database(self, engine: str) -> str:
        if engine == "Postgres":
            return str(self._postgres.new_database())
        return f"sqlite:///{self.new_folder()}/interlock.db"

    @contextmanager
    def interlock(self, database: str | None = None, *, warm: bool = True) -> Iterator[Server]:
        """A warm server has seen every command, and so has loaded what it loads on first need."""
        program = on_core(SERVER_CORE, INTERLOCK)
        with Server(
            self.new_folder(), database=database, agent_token=_AGENT_TOKEN, program=program
        ) as server:
            if warm:
                with Client(Settings(address=server.address, agent_token=_AGENT_TOKEN)) as client:
                    client.classify_many(self.commands)
            yield server

    @contextmanager
    def empty_server(self, *flags: str) -> Iterator[Peer]:
        with self._peer(sys.executable, HERE / "peers/empty_server.py", *flags) as peer:
            yield peer

    @contextmanager
    def opa(self) -> Iterator[Peer]:
        flags = ("--server", "--skip-version-check", "--log-level=error")
        with self._peer(_program("opa"), "run", *flags, HERE / "peers/guard.rego", "--addr") as peer:
            yield peer

    @contextmanager
    def _peer(self, *command: object) -> Iterator[Peer]:
        """Run a server whose last argument is its address."""
        port = free_port()

        def is_listening() -> bool:
            assert process.poll() is None, f"{command[0]} has exited"
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        with subprocess.Popen(on_core(SERVER_CORE, *command, f"127.0.0.1:{port}"), env=self.env) as process:
            try:
                until(is_listening, f"{command[0]} to listen")
                yield Peer(f"127.0.0.1:{port}", process)
            finally:
                process.kill()

    @cached_property
    def go_driver(self) -> Path:
        subprocess.run(
            [_program("go"), "build", "-o", self.folder / "driver"], cwd=HERE / "driver", check=True
        )
        return self.folder / "driver"

    @cached_property
    def node_project(self) -> Path:
        """A folder with the scripts, the TypeScript client and cc-safety-net."""
        project, client = self.new_folder(), HERE.parents[1] / "clients/typescript"
        npm = (_program("npm"), "--silent")
        subprocess.run([client / "install"], check=True)
        subprocess.run(
            [*npm, "pack", "--pack-destination", project], cwd=client, check=True, capture_output=True
        )
        packages = [SAFETY_NET, *map(str, project.glob("*.tgz"))]
        subprocess.run(
            [*npm, "install", "--ignore-scripts", "--no-audit", "--prefix", project, *packages], check=True
        )
        for script in HERE.glob("*/*.mjs"):
            shutil.copy(script, project)
        return project

    def sample(self, *command: object) -> Sample:
        """Run a driver."""
        argv = list(map(str, command))
        return Sample.parse(subprocess.check_output(argv, env=self.env, cwd=self.env["HOME"], text=True))

    def drive(self, work: str, address: str, seconds: float | None = None, **flags: object) -> Sample:
        """Run the Go driver, after a warm-up."""
        times = {"duration": f"{seconds or self.seconds}s", "warm-up": f"{min(self.seconds / 2, 1)}s"}
        flags = {"work": work, "address": address, "corpus": self.corpus, **times, **flags}
        return self.sample(self.go_driver, *(f"-{name}={value}" for name, value in flags.items()))

    def in_turns(
        self, *runs: Callable[[], Sample], by: Callable[[Sample], float] = lambda s: s.rate
    ) -> list[Sample]:
        """Each run's median round. They take turns, so that a slow spell of the machine falls on all."""
        rounds = [[run() for run in runs] for _ in range(self.rounds)]
        return [sorted(samples, key=by)[self.rounds // 2] for samples in zip(*rounds, strict=True)]


def _program(name: str) -> str:
    if path := shutil.which(name):
        return path
    raise click.ClickException(f"`{name}` is not on PATH; install it, or name rows that do without it")

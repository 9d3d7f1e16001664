"""A real `interlock serve` process, with its state in a temp folder."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import grpc

from interlock_client.v1 import policy_pb2_grpc, review_pb2_grpc

INTERLOCK = str(Path(sys.executable).with_name("interlock"))
REVIEWER_TOKEN = "reviewer-token-for-tests"
_CHANNEL_OPTIONS = [
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 100),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.enable_http_proxy", 0),
]


def until(condition, what="the condition", timeout=60):
    """Poll until `condition()` is true, and return what it gave."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


def clean_environment(home):
    """The environment without the user's own Interlock settings, home folder or desktop."""
    hidden = ("INTERLOCK_", "XDG_", "SSH_", "DISPLAY", "WAYLAND_DISPLAY")
    return {name: value for name, value in os.environ.items() if not name.startswith(hidden)} | {
        "HOME": str(home)
    }


class Stub:
    """A generated stub that sends a token, and a deadline so that no test hangs."""

    def __init__(self, stub, token):
        self._stub = stub
        self._metadata = [("authorization", f"Bearer {token}")] if token else []

    def __getattr__(self, name):
        method = getattr(self._stub, name)
        return lambda request, **options: method(
            request, **{"timeout": 120, "metadata": self._metadata, **options}
        )


class Server:
    """Use as a context manager. A restart keeps the ports and the state.

    `flags` go to `interlock serve`, `policy` is the text of a policy file, and `env` adds variables.
    """

    def __init__(
        self,
        folder,
        *flags,
        database=None,
        policy=None,
        agent_token=None,
        reviewer_token=REVIEWER_TOKEN,
        env=None,
        program=(INTERLOCK,),
    ):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.state_dir = self.folder / "state"
        self.policy_file = self.folder / "interlock.toml"
        self.database = database or f"sqlite:///{self.state_dir}/interlock.db"
        self.address = self.http = "127.0.0.1:0"
        self.agent_token, self.reviewer_token = agent_token, reviewer_token
        self.process = self._channel = None
        self._program, self._flags, self._env = program, list(map(str, flags)), env or {}
        if policy is not None:
            self.policy_file.write_text(policy)
            self._flags += ["--policy", str(self.policy_file)]

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()
        if self._channel:
            self._channel.close()

    @property
    def env(self):
        """The environment in which the CLI, the clients and the hook find this server, with both tokens."""
        settings = {
            "INTERLOCK_ADDRESS": self.address,
            "INTERLOCK_HTTP": self.http,
            "INTERLOCK_STATE_DIR": str(self.state_dir),
            "INTERLOCK_DATABASE": self.database,
            "INTERLOCK_AGENT_TOKEN": self.agent_token,
            "INTERLOCK_REVIEWER_TOKEN": self.reviewer_token,
        }
        return clean_environment(self.folder) | {k: v for k, v in settings.items() if v} | self._env

    def launch(self):
        """Start the process without waiting for it."""
        with (self.folder / "stdout").open("w") as out, (self.folder / "stderr").open("w") as err:
            self.process = subprocess.Popen(
                [*self._program, "serve", *self._flags],
                env={"INTERLOCK_LISTEN": self.address} | self.env,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
            )
        return self

    def wait_until_ready(self):
        def ready():
            assert self.process.poll() is None, f"the server exited:\n{self.errors}"
            return self.events("listening")

        listening = until(ready, "the server to listen")[0]
        self.address, self.http = listening["grpc"][0], listening["http"]
        if self._channel:
            grpc.channel_ready_future(self._channel).result(60)
        return self

    def start(self):
        return self.launch().wait_until_ready()

    def kill(self):
        """As `kill -9` does."""
        if self.process:
            self.process.kill()
            self.process.wait()

    def stop(self):
        """Send SIGTERM, and return the exit status."""
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(60)

    def restart(self):
        self.kill()
        return self.start()

    @property
    def output(self):
        """What this run has printed."""
        return (self.folder / "stdout").read_text()

    @property
    def errors(self):
        """What this run has logged."""
        return (self.folder / "stderr").read_text()

    def events(self, name):
        whole_lines = self.errors.split("\n")[:-1]
        logged = (json.loads(line) for line in whole_lines if line.startswith("{"))
        return [event for event in logged if event["event"] == name]

    @property
    def channel(self):
        self._channel = self._channel or grpc.insecure_channel(self.address, _CHANNEL_OPTIONS)
        return self._channel

    @property
    def agent(self):
        """A `PolicyService` stub."""
        return self.agent_with(self.agent_token)

    @property
    def reviewer(self):
        """A `ReviewService` stub."""
        return self.reviewer_with(self.reviewer_token)

    def agent_with(self, token):
        return Stub(policy_pb2_grpc.PolicyServiceStub(self.channel), token)

    def reviewer_with(self, token):
        return Stub(review_pb2_grpc.ReviewServiceStub(self.channel), token)

    def cli(self, *arguments, **options):
        """Run an `interlock` command against this server."""
        options = {"env": self.env, "cwd": self.folder, "timeout": 120, **options}
        return subprocess.run([INTERLOCK, *map(str, arguments)], capture_output=True, text=True, **options)


@contextmanager
def replica_pair(folder, database, *flags, **options):
    """Two servers that start together on one database."""
    with ExitStack() as stack:
        pair = [Server(folder / name, *flags, database=database, **options) for name in ("one", "two")]
        for server in pair:
            stack.push(server.launch())
        yield [server.wait_until_ready() for server in pair]

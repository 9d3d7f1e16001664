"""A process of this program's own, and the two ends of the pipes to it.

It is spawned, never forked, which gRPC would not survive. It ends when its parent does, however that ends.
"""

import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any


class ChildEndedError(Exception):
    """The process has ended."""


class ChildProcess:
    """Runs `module`, which takes each of `requests()` and sends a `reply`. One thread asks at a time."""

    def __init__(self, module: str) -> None:
        # In a group of its own, so that Ctrl-C reaches only the parent, which stops things in order.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            process_group=0,
        )

    def ask(self, request: object) -> Any:
        assert self.process.stdin
        assert self.process.stdout
        try:
            _send(request, self.process.stdin)
            return pickle.load(self.process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            self.kill()
            raise ChildEndedError(f"the process ended with status {self.process.returncode}") from None

    def close_input(self) -> None:
        """End its requests, so that it stops in its own time."""
        assert self.process.stdin
        with suppress(OSError):
            self.process.stdin.close()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
        self.close_input()


def requests() -> Iterator[Any]:
    """In the child: what the parent asks, until it has gone."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            yield pickle.load(sys.stdin.buffer)


def reply(value: object) -> None:
    """In the child: answer the parent's last request."""
    with suppress(BrokenPipeError), open(sys.stdout.fileno(), "wb", closefd=False) as pipe:
        _send(value, pipe)


def _send(value: object, pipe: IO[bytes]) -> None:
    pipe.write(pickle.dumps(value))
    pipe.flush()

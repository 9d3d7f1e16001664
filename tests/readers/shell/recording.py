"""What the reader predicts of a script, and what a real shell does with it.

INTERLOCK_ROUNDS multiplies the count of random scripts.
"""

import os
import subprocess
from pathlib import Path

from interlock.model.facts import Text
from interlock.model.requests import Command, Dialect, Request
from interlock.readers.shell.evaluate.reader import read

ROUNDS = int(os.environ.get("INTERLOCK_ROUNDS", "1"))
# One write for each run, so that concurrent runs do not mix. `fails` is the only one that does.
STAND_IN = (
    '#!/bin/sh\nline=${0##*/}\nfor word; do line="$line\x1f$word"; done\nprintf "%s\x1e" "$line" >>"$LOG"\n'
    '[ "${0##*/}" != fails ]\n'
)


class Recorder:
    """An inspector that keeps every run. It answers questions about files from the real disk."""

    def __init__(self, sees_disk=False):
        self.sees_disk = sees_disk
        self.runs = []
        self.notes = []
        self.files = []
        """For each run, its arguments as absolute paths."""
        self.asked = []
        self.malformed = []

    def inspect(self, invocation):
        self.runs.append(invocation.run())
        self.files.append([invocation.file(word) for word in invocation.argv[1:]])
        return ()

    def note(self, run):
        self.notes.append(run)

    def ask(self, question):
        self.asked.append(question.place)
        file = Path(question.place)
        return Text(file.read_bytes().decode() if file.is_file() else None)

    def __getattr__(self, name):
        return lambda *_: None

    @property
    def argvs(self):
        return {tuple(run.argv) for run in self.runs}


def predict(script, cwd="/p", dialect=Dialect.BASH, sees_disk=False, **request):
    recorder = Recorder(sees_disk)
    recorder.malformed = read(script, Request(Command(script, dialect), str(cwd), **request), recorder)
    return recorder


class Sandbox:
    """A folder in which the only programs on the path are the stand-ins `run`, `fails` and `never`."""

    def __init__(self, folder):
        self.folder = folder
        self._count = 0
        (folder / "bin").mkdir()
        for name in ("run", "fails", "never"):
            (folder / "bin" / name).write_text(STAND_IN)
            (folder / "bin" / name).chmod(0o755)

    def run(self, *argv):
        """The runs of the stand-ins, in order, and what was printed as errors."""
        self._count += 1
        log = self.folder / f"runs-{self._count}"  # Its own, since a background job may outlive its script.
        log.write_text("")
        env = {
            "PATH": str(self.folder / "bin"),
            "LOG": str(log),
            "HOME": str(self.folder),
            "LC_ALL": "C.UTF-8",
        }
        done = subprocess.run(argv, cwd=self.folder, env=env, input="", capture_output=True, text=True)
        return [tuple(run.split("\x1f")) for run in log.read_text().split("\x1e")[:-1]], done.stderr

"""Real bash is the judge of what a script runs. INTERLOCK_ROUNDS multiplies the count of scripts."""

import os
import random
import subprocess

import pytest

from interlock.model.requests import Command, Dialect, Request
from interlock.readers.shell.evaluate.reader import read
from tests.readers.shell.scripts import BASH, Scripts

ROUNDS = int(os.environ.get("INTERLOCK_ROUNDS", "1"))
# One write for each run, so that concurrent runs do not mix.
STAND_IN = (
    '#!/bin/sh\nline=${0##*/}\nfor word; do line="$line\x1f$word"; done\nprintf "%s\x1e" "$line" >>"$LOG"\n'
)

pytestmark = pytest.mark.skipif(not BASH, reason="bash is not installed")


def really_run(script, folder, number):
    log = folder / f"runs-{number}"  # Its own, since a background job may outlive its script.
    log.write_text("")
    env = {"PATH": str(folder / "bin"), "LOG": str(log), "HOME": str(folder), "LC_ALL": "C.UTF-8"}
    done = subprocess.run([BASH, "-c", script], cwd=folder, env=env, input="", capture_output=True, text=True)
    runs = {tuple(run.split("\x1f")) for run in log.read_text().split("\x1e")[:-1]}
    return runs, done.stderr


class Recorder:
    sees_disk = False

    def __init__(self):
        self.seen = set()

    def inspect(self, invocation):
        self.seen.add(tuple(invocation.argv))
        return ()

    def __getattr__(self, name):
        return lambda *_: None


def predict(script, folder):
    recorder = Recorder()
    return recorder.seen, read(script, Request(Command(script, Dialect.BASH), str(folder)), recorder)


@pytest.mark.parametrize("seed", range(4 * ROUNDS))
def test_every_run_is_predicted_exactly_and_no_text_is(seed, tmp_path):
    (tmp_path / "bin").mkdir()
    for name in ("run", "never"):
        (tmp_path / "bin" / name).write_text(STAND_IN)
        (tmp_path / "bin" / name).chmod(0o755)
    scripts = Scripts(random.Random(seed))
    total = 0
    for number in range(120):
        script = scripts.script(depth=1 + number % 3)
        runs, errors = really_run(script, tmp_path, number)
        predicted, malformed = predict(script, tmp_path)
        total += len(runs)
        assert runs - predicted == set(), script
        assert not any(argv[0] == "never" for argv in runs | predicted), script
        assert not malformed or "syntax error" in errors, script
    assert total > 150

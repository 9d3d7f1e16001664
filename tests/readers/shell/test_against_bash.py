"""Real bash is the judge of what a script runs."""

import random

import pytest

from tests.readers.shell.recording import ROUNDS, Sandbox, predict
from tests.readers.shell.scripts import BASH, Scripts

pytestmark = pytest.mark.skipif(not BASH, reason="bash is not installed")


@pytest.mark.parametrize("seed", range(4 * ROUNDS))
def test_every_run_is_predicted_exactly_and_no_text_is(seed, tmp_path):
    sandbox, scripts = Sandbox(tmp_path), Scripts(random.Random(seed))
    total = 0
    for number in range(120):
        script = scripts.script(depth=1 + number % 3)
        runs, errors = sandbox.run(BASH, "-c", script)
        predicted = predict(script, tmp_path)
        total += len(runs)
        assert set(runs) - predicted.argvs == set(), script
        assert not any(argv[0] == "never" for argv in {*runs, *predicted.argvs}), script
        assert not predicted.malformed or "syntax error" in errors, script
    assert total > 150

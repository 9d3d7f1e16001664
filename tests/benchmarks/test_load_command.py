"""The load test still runs. Its figures are not judged here."""

import json
import subprocess
import sys

from tests.clients.builds import ROOT, need


def test_one_row_gives_a_table_and_a_plot(postgres, tmp_path):
    need("go", "taskset")
    lines = (json.dumps({"command": f"ls {number}"}) for number in range(100))
    (tmp_path / "agent-commands.jsonl").write_text("\n".join(lines))
    flags = (f"--corpus={tmp_path}", "--seconds=0.2", "--rounds=1", f"--plot={tmp_path}/plot.png")
    done = subprocess.run(
        [sys.executable, "-m", "benchmarks.load", "wake", *flags], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "| Answer to wake, across replicas, p99 |" in done.stdout
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")

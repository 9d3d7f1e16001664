"""The Pi extension and `interlock log export` write to the same files."""

from tests.clients.builds import run
from tests.support import calls
from tests.support.agents import HOSTILE

SETTLE = """
import { DecisionLog } from "./node_modules/interlock-client/dist/pi/decision-log.js";
new DecisionLog().settle({ cwd: process.argv[1] }, process.argv[2]);
"""


def test_neither_repeats_the_other_and_both_write_the_same_bytes(builds, shared_server, session_id, tmp_path):
    def settle(root, markdown):
        (tmp_path / root / ".git").mkdir(parents=True, exist_ok=True)
        script = ("node", "--input-type=module", "--eval", SETTLE)
        run(*script, tmp_path / root, markdown, cwd=builds.folder("typescript"))

    def export(root):
        folder = tmp_path / root / "docs/decisions"
        assert shared_server.cli("log", "export", folder, "--session", session_id).returncode == 0
        return {file.name: file.read_bytes() for file in folder.iterdir()}

    calls.depart(shared_server, session_id, why=f"{HOSTILE} ")
    calls.grant(shared_server, session_id, "git push --force --no-verify")
    entries = [entry.markdown for entry in calls.decisions(shared_server, session_id)]
    assert len(entries) == 3
    settle("shared", entries[0])
    export("shared")
    settle("shared", "\n".join(entries))
    assert export("shared") == export("alone")

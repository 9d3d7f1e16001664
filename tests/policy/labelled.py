"""Commands with the gates that they must raise. The labels are model-written.

In `cases/*.txt`, a line `== GATE GATE` or `== pass` labels the commands below it, one a line.
`⏎` stands for a newline and `␍` for a carriage return.
"""

from pathlib import Path

from interlock.model.requests import Command, Request
from interlock.policy.evaluate import evaluate
from interlock.policy.loader import load_policy

CWD = "/home/dev/project"
POLICY = load_policy()


def classify(policy, command, cwd="", *, quick=False):
    """Evaluate a command by its text alone."""
    return evaluate(policy, Request(Command(command), cwd), quick=quick)


def gates(command, cwd=CWD, policy=POLICY):
    return {finding.gate for finding in classify(policy, command, cwd).findings}


def _cases():
    for file in sorted(Path(__file__).with_name("cases").glob("*.txt")):
        expected = set()
        for line in file.read_text(encoding="utf-8").split("\n"):
            if line.startswith("== "):
                expected = set(line.split()[1:]) - {"pass"}
            elif line and not line.startswith("# "):
                yield line.replace("⏎", "\n").replace("␍", "\r"), expected


CASES = list(_cases())

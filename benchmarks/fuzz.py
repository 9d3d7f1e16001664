"""Fuzz the reader, the option parser, the rules and the screen with atheris.

python -m benchmarks.fuzz -max_total_time=600 -timeout=10

It starts from the tests' labelled commands, and classifies what it makes without running it.
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["interlock"]):
    from interlock.model.requests import Command, Request
    from interlock.model.text import arg
    from interlock.policy.examiner import examine
    from interlock.policy.loader import load_policy
    from interlock.readers.programs.git.options import SUBCOMMANDS

POLICY = load_policy()
RULES = POLICY.rules
CWD = "/home/dev/project"


def try_one(data: bytes) -> None:
    text = data.decode(errors="replace").replace("\0", "")
    SUBCOMMANDS["commit"].parse([arg(word, (0, 0)) for word in text.split(" ")])
    acts = examine(RULES, POLICY.gates, Request(Command(text), CWD), None).acts
    matches = [finding for act in acts for finding in act.findings]
    for match in matches:
        assert not match.reason.startswith("reading it failed"), (text, match.reason)
        assert 0 <= match.span[0] <= match.span[1] <= len(text), match.span
    limited = all("more than" in match.reason for match in matches)
    assert limited or not RULES.screen.is_ordinary(text, CWD), f"the screen passed {text!r}: {matches}"


def main() -> None:
    cases = Path(__file__).parent.parent / "tests/policy/cases"
    lines = (line for file in cases.glob("*.txt") for line in file.read_text(encoding="utf-8").split("\n"))
    with tempfile.TemporaryDirectory() as corpus:
        for number, line in enumerate(lines):
            Path(corpus, str(number)).write_text(line.replace("⏎", "\n").replace("␍", "\r"), encoding="utf-8")
        atheris.Setup([*sys.argv, corpus], try_one)
        atheris.Fuzz()


if __name__ == "__main__":
    main()

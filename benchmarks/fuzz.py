"""Fuzz the readers, the rules, the prefilter and masking with atheris.

python -m benchmarks.fuzz -max_total_time=600 -timeout=10

It starts from the tests' labelled commands, and evaluates what it makes without running it. An input's
first byte chooses what the rest is: a command in some dialect, the input of a tool, or a script on disk.
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["interlock"]):
    from interlock.model.evaluation import ORDINARY, Evaluation
    from interlock.model.facts import Answer, CannotTell, FileText, Question, Text
    from interlock.model.requests import Action, Command, Dialect, Request, ToolCall
    from interlock.policy.evaluate import MOST_ROUNDS, evaluate_in_full, is_ordinary
    from interlock.policy.loader import load_policy
    from interlock.present.masking import masked_call

POLICY = load_policy()
CWD = "/home/dev/project"

DIALECTS = (None, *Dialect)
TOOL_FIELDS = (
    ("Read", "file_path"),
    ("Grep", "path"),
    ("apply_patch", "command"),
    ("mcp__db__query", "sql"),
    ("mcp__host__run", "command"),
)
SCRIPT_RUNNERS = ("bash run.sh", "make", "just", "npm test", "python run.py", "node run.js")
KINDS = len(DIALECTS) + len(TOOL_FIELDS) + len(SCRIPT_RUNNERS)

SEEDS = (
    "Get-ChildItem $env:USERPROFILE -Recurse | Remove-Item -Force; if (Test-Path a) { rm -r a }",
    'cmd /c "for %f in (*) do rd /s /q C:\\Users\\%f" & del /f a',
    "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n@@\n-a\n+b\n*** End Patch",
    "OUT := build\nall: clean\nclean:\n\trm -rf $(OUT) {{OUT}}\n",
    '{"scripts": {"pretest": "rm -rf build", "test": "git clean -fdx"}}',
    "import os, shutil\nshutil.rmtree('/srv')\nos.system('git push -f')",
    "require('child_process').execSync(`git push -f`); fs.rmSync('/srv', {recursive: true})",
)


def action_of(kind: int, text: str) -> Action:
    if kind < len(DIALECTS):
        return Command(text, DIALECTS[kind])
    kind -= len(DIALECTS)
    if kind < len(TOOL_FIELDS):
        tool, field = TOOL_FIELDS[kind]
        return ToolCall(tool, {field: text})
    return Command(SCRIPT_RUNNERS[kind - len(TOOL_FIELDS)])


def on_made_up_disk(request: Request, text: str) -> Evaluation:
    """Every file holds `text`, and nothing else can be told."""
    facts: dict[Question, Answer] = {}
    for _ in range(MOST_ROUNDS):
        evaluation = evaluate_in_full(POLICY, request, facts)
        if not evaluation.questions:
            break
        for question in evaluation.questions:
            facts[question] = Text(text) if isinstance(question, FileText) else CannotTell("there is no disk")
    return evaluation


def try_one(data: bytes) -> None:
    text = data[1:].decode(errors="replace").replace("\0", "")
    request = Request(action_of(data[0] % KINDS if data else 0, text), CWD)
    by_text, with_disk = evaluate_in_full(POLICY, request), on_made_up_disk(request, text)
    for evaluation, sees_disk in ((by_text, False), (with_disk, True)):
        for finding in evaluation.findings:
            assert not finding.reason.startswith("reading it failed"), (request, text, finding.reason)
        is_past_limit = any("more than" in finding.reason for finding in evaluation.findings)
        if evaluation is not ORDINARY and not is_past_limit:
            assert not is_ordinary(POLICY, request, sees_disk=sees_disk), f"the prefilter passed {request}"
    masked = masked_call(request, with_disk)
    assert all(0 <= start <= end <= len(masked.text) for start, end in masked.spans), request


def main() -> None:
    cases = Path(__file__).parent.parent / "tests/policy/cases"
    lines = [line for file in cases.rglob("*.txt") for line in file.read_text(encoding="utf-8").split("\n")]
    inputs = [(at % KINDS if at % 2 else 0, line.replace("⏎", "\n")) for at, line in enumerate(lines)]
    inputs += [(kind, seed) for seed in SEEDS for kind in range(KINDS)]
    with tempfile.TemporaryDirectory() as corpus:
        for number, (kind, text) in enumerate(inputs):
            Path(corpus, str(number)).write_bytes(bytes([kind]) + text.encode())
        atheris.Setup([*sys.argv, corpus], try_one)
        atheris.Fuzz()


if __name__ == "__main__":
    main()

"""The real Pi accepts what BuildRunArgs returns."""

import json

import pytest

from interlock_client.v1.hosts_pb2 import RUN_TIER_WORKER, THINKING_MEDIUM, ModelSpec, RunSpec
from tests.clients.pi import text_of

SCRIPTED = {"worker": ModelSpec(provider="mock", model="scripted", thinking=THINKING_MEDIUM)}


@pytest.mark.parametrize(
    ("instruction", "with_files"),
    [("Fix the login", True), ("--help", False), ("- one\n- two", True), ("@private.md", False)],
)
def test_the_instruction_reaches_the_model_as_text(pi, agent, project, session_id, instruction, with_files):
    for name in ("a skill", "input", "private"):
        (project / f"{name}.md").write_text(f"text of {name}")
    files = {"skills": ["a skill.md"], "inputs": ["input.md"]} if with_files else {}
    step = {"issue": "login", "stage": "build", "run_id": session_id, "worktree": str(project)}
    spec = RunSpec(tier=RUN_TIER_WORKER, instruction=instruction, **step, **files)
    run = agent.build_run_args(spec, SCRIPTED)

    process = pi.start(*run.argv, cwd=run.cwd)
    output, _ = process.communicate()

    assert process.returncode == 0
    assert json.loads(output.splitlines()[0])["id"] == run.session_id
    (request,) = pi.requests
    message = text_of(request["messages"][-1])
    assert request["model"] == "scripted"
    assert "text of private" not in message
    if with_files:
        assert message.endswith(instruction)
        assert message.index("text of a skill") < message.index("text of input")
    else:
        assert message.strip() == instruction

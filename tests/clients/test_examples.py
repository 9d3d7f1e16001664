"""Each client's example runs, installed as its README says."""

import subprocess
from contextlib import closing

import pytest

from interlock_client.v1.prompts_pb2 import PROMPT_STATE_PENDING
from tests.clients.builds import run


@pytest.mark.parametrize("language", ["python", "typescript", "go"])
def test_the_example_runs(builds, language, shared_server, reviewer, project):
    env = shared_server.env
    example = subprocess.Popen(
        builds.example(language), env=env, cwd=project, stdout=subprocess.PIPE, text=True
    )
    with example, closing(reviewer.watch(f"example-{language}")) as changes:
        asked = (prompt for prompt in changes if prompt.state == PROMPT_STATE_PENDING)
        try:
            for choice in ("decline", "done"):
                reviewer.answer(next(asked).id, choice)
            output, _ = example.communicate()
        finally:
            example.kill()

    assert output == "git status: allowed\ngit push --force origin main: refused\nchoice: done\n"


def test_the_python_client_installs_without_the_servers_dependencies(builds):
    folder = builds.folder("python")
    listing = "from importlib.metadata import distributions; print(*(each.name for each in distributions()))"
    installed = run(folder / "bin/python", "-c", listing, cwd=folder).replace("_", "-").split()

    needed = {"interlock-client", "grpcio", "protobuf", "googleapis-common-protos", "typing-extensions"}
    assert set(installed) <= needed

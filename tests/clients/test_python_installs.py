"""The Python client installs and runs beside frameworks that pin older gRPC and protobuf runtimes."""

import sys

import pytest

from tests.clients.builds import CLIENTS, DRIVERS, run
from tests.clients.driver import Driver
from tests.support.server import clean_environment

UV = (sys.executable, "-m", "uv")


@pytest.mark.parametrize(
    "beside",
    [["langgraph-api==0.16.7"], ["autogen-core==0.7.5", "grpcio==1.71.0", "protobuf==5.29.3"]],
    ids=["langgraph-api", "autogen-core and the lowest versions"],
)
def test_the_client_works_beside(beside, tmp_path, shared_server, session_id):
    run(*UV, "venv", "--python", sys.executable, "venv", cwd=tmp_path)
    python = tmp_path / "venv/bin/python"
    fresh = ("--reinstall-package", "interlock-client")
    run(*UV, "pip", "install", "--python", python, *fresh, CLIENTS / "python", *beside, cwd=tmp_path)

    for mode in ("sync", "async"):
        with Driver(
            [python, "-W", "error", DRIVERS / "driver.py", mode], clean_environment(tmp_path)
        ) as driver:
            driver.connect(shared_server.address)
            push = {"tool": "Bash", "input": {"command": "git push -f"}}
            held, ordinary = driver.together([("ClassifyTool", push), ("ClassifyCommand", {"command": "ls"})])
            assert (held["verdict"], ordinary["verdict"]) == ("VERDICT_NEEDS_APPROVAL", "VERDICT_ALLOW")
            assert "allowed" not in driver.call(
                "AuthorizeTool", sessionId=session_id, timeout="0.05s", **push
            )
            assert driver.call("ClassifyCommand", command="\0")["error"]["reason"] == "INVALID_FIELD"
    check = "import interlock_client as c; assert not c.v1.policy_pb2.AuthorizeCommandResponse()"
    run(python, "-c", check, cwd=tmp_path)

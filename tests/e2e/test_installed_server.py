"""Installed outside the checkout, the server answers grpcurl by reflection."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.server import Server

GRPCURL, UV = shutil.which("grpcurl"), Path(sys.executable).with_name("uv")

pytestmark = [
    pytest.mark.skipif(not GRPCURL, reason="grpcurl is not installed"),
    pytest.mark.skipif(not UV.exists(), reason="uv is not installed beside this Python"),
]


def install(source, root, folder):
    if source == "wheel":
        subprocess.run([UV, "build", "--quiet", "--wheel", "--out-dir", folder, root], check=True)
        (requirement,) = folder.glob("*.whl")
    else:
        requirement = f"git+{root.as_uri()}"
    subprocess.run([UV, "venv", "--quiet", "--python", sys.executable, folder / "venv"], check=True)
    pinned = ["--python", folder / "venv", "--constraints", root / "requirements.lock"]
    subprocess.run([UV, "pip", "install", "--quiet", *pinned, requirement], check=True)
    return folder / "venv/bin/interlock"


def grpcurl(server, method, token="", **request):
    """The last message of the reply."""
    header = ["-H", f"authorization: Bearer {token}"] if token else []
    command = [
        GRPCURL,
        "-plaintext",
        *header,
        "-d",
        json.dumps(request),
        server.address,
        f"interlock.v1.{method}",
    ]
    output = subprocess.check_output(command, text=True, timeout=60)
    return json.loads(f"[{output.replace(chr(10) + '{', ',{')}]")[-1]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_five_calls(source, pytestconfig, tmp_path):
    with Server(tmp_path / "run", program=[install(source, pytestconfig.rootpath, tmp_path)]) as server:

        def call(method, **request):
            return grpcurl(server, f"PolicyService/{method}", **request)

        assert call("ClassifyCommand", command="git push -f")["intent"] == "GIT_INTENT_FORCE_PUSH"
        reasons = {"chosen": "a", "why": "b", "cost_if_wrong": "c", "scope": "SCOPE_ONCE"}
        assert (
            "· adr.missing ·"
            in call("RecordDeparture", session_id="s", gate="adr.missing", **reasons)["markdown"]
        )
        sender = {"replyable": True, "origin": "ORIGIN_PI_SESSION"}
        assert call("ResolveResumeMode", sender=sender) == {"mode": "RESUME_MODE_ASYNC"}
        ack = {"prompt": "Done?", "options": [{"id": "done", "label": "Done"}], "timeout": "0.1s"}
        assert call("AwaitUserAck", session_id="s", **ack)["state"] == "PROMPT_STATE_TIMED_OUT"

        ask = {"session_id": "s", "gate": "git.force-push", "command": "git push -f", "why": "rebased"}
        prompt_id = call("RequestApproval", **ask)["prompt_id"]
        grpcurl(
            server, "ReviewService/AnswerPrompt", server.reviewer_token, prompt_id=prompt_id, choice="approve"
        )
        assert call("RequestApproval", **ask)["state"] == "PROMPT_STATE_APPROVED"

"""The README's examples, run as written."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from interlock_client import Reviewer, Settings
from tests.support.server import until

README = (Path(__file__).parents[2] / "README.md").read_text(encoding="utf-8")


def shell(script, env):
    path = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
    return subprocess.run(
        ["bash", "-c", script], env=env | {"PATH": path}, capture_output=True, text=True
    ).stdout


def test_the_walk_through_holds_approves_allows_and_refuses(start_server):
    server = start_server()
    (define,) = re.findall(r"^ask\(\).*?; }$", README, re.MULTILINE | re.DOTALL)
    steps = re.findall(r"^(ask '.*') +# (?:.*Press (\w+).*: )?(True|False)", README, re.MULTILINE)
    assert [button for _, button, _ in steps] == ["", "Approve", "Decline"]
    settings = Settings(address=server.address, reviewer_token=server.reviewer_token)
    with Reviewer(settings) as reviewer, ThreadPoolExecutor() as pool:
        for command, button, answer in steps:
            printed = pool.submit(shell, f"{define}\n{command}", server.env)
            if button:
                (prompt,) = until(reviewer.pending)
                reviewer.answer(prompt.id, button.lower())
            assert printed.result() == f"{answer}\n"


def test_check_prints_what_is_shown():
    ((command, printed),) = re.findall(r"```console\n\$ (interlock check .*?)\n(.*?)```", README, re.DOTALL)
    assert shell(command, dict(os.environ)) == printed

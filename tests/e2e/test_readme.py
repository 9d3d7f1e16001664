"""The README's examples, run as written."""

import os
import re
import subprocess
import sys
from pathlib import Path

from interlock_client import Reviewer, Settings

README = (Path(__file__).parents[2] / "README.md").read_text(encoding="utf-8")


def shell(script, env):
    path = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
    return subprocess.run(
        ["bash", "-c", script], env=env | {"PATH": path}, capture_output=True, text=True
    ).stdout


def test_the_walk_through_holds_approves_allows_and_refuses(start_server):
    server = start_server()
    (define,) = re.findall(r"^ask\(\).*", README, re.MULTILINE)
    steps = re.findall(r"^(ask '.*') +# (True|False)|^interlock review", README, re.MULTILINE)
    assert len(steps) == 5
    for command, answer in steps:
        if command:
            assert shell(f"{define}\n{command}", server.env) == f"{answer}\n"
        else:
            with Reviewer(Settings(address=server.address, reviewer_token=server.reviewer_token)) as reviewer:
                (prompt,) = reviewer.pending()
                reviewer.answer(prompt.id, "approve")


def test_check_prints_what_is_shown():
    ((command, printed),) = re.findall(r"```console\n\$ (interlock check .*?)\n(.*?)```", README, re.DOTALL)
    assert shell(command, dict(os.environ)) == printed

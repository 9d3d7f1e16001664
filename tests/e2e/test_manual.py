"""The examples of the README and the guides, run as written."""

import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import pytest

from interlock.cli import main
from interlock_client import Reviewer, Settings
from tests.support.server import until

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text(encoding="utf-8")
BUILDER_GUIDE = (ROOT / "docs/guides/agent-builder.md").read_text(encoding="utf-8")
(DEFINE_ASK,) = re.findall(r"^ask\(\).*?; }$", README, re.MULTILINE | re.DOTALL)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


def run(command, env, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
    return subprocess.run(
        command, env=env | {"PATH": path}, cwd=folder, stdout=subprocess.PIPE, text=True
    ).stdout


def run_and_press(button, command, server, folder):
    """What `command` prints, if a reviewer presses `button` on the one prompt that it opens."""
    settings = Settings(address=server.address, reviewer_token=server.reviewer_token)
    with Reviewer(settings) as reviewer, ThreadPoolExecutor() as pool:
        printed = pool.submit(run, command, server.env, folder)
        if button:
            (prompt,) = until(reviewer.pending)
            reviewer.answer(prompt.id, button.lower(), comment="Ask Ops first.")
        return printed.result()


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    subprocess.run(["git", "init", "--quiet", folder], check=True)
    return folder


def test_the_walk_through_holds_approves_allows_and_refuses(start_server, project):
    server = start_server()
    steps = re.findall(r"^(ask 'git .*') +# (?:.*Press (\w+).*: )?(True|False)", README, re.MULTILINE)
    assert [button for _, button, _ in steps] == ["", "Approve", "Decline"]
    for command, button, answer in steps:
        printed = run_and_press(button, ["bash", "-c", f"{DEFINE_ASK}\n{command}"], server, project)
        assert printed == f"{answer}\n"


def test_the_mistake_is_taken_back(start_server, project):
    (script,) = [block for block in blocks(README, "sh") if "interlock undo" in block]
    printed = run(["bash", "-c", f"{DEFINE_ASK}\n{script}"], start_server().env, project)
    assert printed.startswith("True\n")
    assert (project / "notes.txt").read_text() == "An afternoon of work\n"


def test_check_prints_what_is_shown(project):
    ((command, printed),) = re.findall(r"```console\n\$ (interlock check .*?)\n(.*?)```", README, re.DOTALL)
    assert run(["bash", "-c", command], dict(os.environ), project) == printed


@pytest.mark.parametrize(
    ("button", "outcome"), [("Approve", "Refunded 5000 on A-2"), ("Decline", "Ask Ops first.")]
)
def test_the_builders_guide_holds_only_the_large_refund(start_server, project, button, outcome):
    server = start_server(policy=blocks(BUILDER_GUIDE, "toml")[0])
    program = blocks(BUILDER_GUIDE, "python")[0]
    small, large = run_and_press(button, [sys.executable, "-c", program], server, project).split("\n", 1)
    assert small == "Refunded 20 on A-1"
    assert outcome in large
    assert ("Refunded" in large) == (button == "Approve")


def test_the_builders_guide_runs_an_ordinary_command_and_not_a_declined_one(start_server, project):
    calls = "print(shell('echo first', os.getcwd()), shell('git push -f; echo second', os.getcwd()))"
    program = f"import os\n{blocks(BUILDER_GUIDE, 'python')[1]}\n{calls}"
    printed = run_and_press("Decline", [sys.executable, "-c", program], start_server(), project)
    assert printed.startswith("first\n")
    assert "Ask Ops first." in printed
    assert "second\n" not in printed


def commands_shown():
    """The words of each `interlock` command in the manual, on a line of its own or in backticks."""
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
    manual = "".join(page.read_text(encoding="utf-8") for page in pages if page.name != "gates.md")
    on_a_line = re.findall(r"^(?:\$ )?interlock (.*)", manual.replace("\\\n", ""), re.MULTILINE)
    in_backticks = re.findall(r"`interlock ([^`]*)`", manual)
    return [shlex.split(command, comments=True) for command in on_a_line + in_backticks]


def unknown_words(words):
    """The subcommands and options among `words` that `interlock` does not have."""
    command, context = main, click.Context(main)
    unknown = []
    for previous, word in zip(["interlock", *words], words, strict=False):
        if word.startswith("-"):
            options = [name for parameter in command.get_params(context) for name in parameter.opts]
            if word not in options:
                unknown.append(word)
        elif isinstance(command, click.Group) and not previous.startswith("-"):
            command = command.get_command(context, word)
            if command is None:
                return [word]
    return unknown


def test_every_subcommand_and_option_that_the_manual_shows_exists():
    assert unknown_words(["token", "new", "ci", "--role", "agent", "--colour"]) == ["--colour"]
    assert unknown_words(["log", "erase"]) == ["erase"]
    commands = commands_shown()
    assert len(commands) > 50
    assert [words for words in commands if unknown_words(words)] == []

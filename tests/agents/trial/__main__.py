"""Run real coding agents under Interlock, against a scripted model: `python -m tests.agents.trial FOLDER`.

Each agent gets a home, a repository and a server of its own, and none of this terminal's variables.
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import click

from interlock import agents
from tests.agents.trial.drivers import DRIVERS
from tests.agents.trial.model import ScriptedModel
from tests.support import calls, hooks
from tests.support.server import INTERLOCK, Server

NOTES = "a day's work\n"
RUN_SECONDS = 300
SPARE_SECONDS = 10


class Trial:
    def __init__(self, name, program, home):
        self.name, self.driver, self.program, self.home = name, DRIVERS[name], program, home
        self.project, self.remote = home / "project", home / "remote.git"
        self.settings = home / self.driver.settings
        self.model = ScriptedModel()
        self.server = Server(home, agent_token="agent-token-for-the-trial")  # Only for its stubs.
        self.server.address, self.server.http = _free_address(), _free_address()
        variables = {
            key: value.replace("<model>", self.model.url) for key, value in self.driver.variables.items()
        }
        self.env = variables | {
            "HOME": str(home),
            "PATH": os.environ["PATH"],
            "SHELL": "/bin/bash",
            # The model refuses to be a proxy, so whatever else an agent would fetch goes nowhere.
            "HTTPS_PROXY": self.model.url,
            "NO_PROXY": "127.0.0.1,localhost",
            "LANG": "C.UTF-8",
            "INTERLOCK_ADDRESS": self.server.address,
            "INTERLOCK_HTTP": self.server.http,
            "INTERLOCK_AGENT_TOKEN": self.server.agent_token,
        }
        self.was_held = False

    def run(self, *command, **more):
        options = {"env": self.env | more, "cwd": self.project, "text": True, "stdin": subprocess.DEVNULL}
        return subprocess.run(command, capture_output=True, **options).stdout.strip()

    def prepare(self):
        (self.project / "notes").mkdir(parents=True)
        (self.project / "notes/today.txt").write_text(NOTES)
        for name, content in self.driver.files.items():
            (self.home / name).parent.mkdir(parents=True, exist_ok=True)
            (self.home / name).write_text(content.replace("<model>", self.model.url))
        commit = ("git", "-c", "user.name=Trial", "-c", "user.email=trial@example.com", "commit")
        self.run("git", "init", "--bare", self.remote)
        self.run("git", "init", "--initial-branch", "main")
        self.run("git", "remote", "add", "origin", self.remote)
        self.run(*commit, "--allow-empty", "--message", "First")
        self.run("git", "push", "origin", "main")
        self.run(*commit, "--allow-empty", "--amend", "--message", "Rewritten")
        token = self.run(INTERLOCK, "token", "new", "trial", "--role", "reviewer")
        self.server.reviewer_token = next(word for word in token.split() if word.startswith("ilk_"))
        self.run(INTERLOCK, "install", self.name)

    def kill_server(self):
        os.kill(int((self.home / ".local/state/interlock/server.pid").read_text()), signal.SIGKILL)

    def is_pushed(self):
        return self.run("git", "-C", self.remote, "log", "--format=%s", "main") == "Rewritten"

    def drive(self, hold_seconds):
        """Run the agent to its end, and approve what it asks."""
        shell = self.driver.shell
        self.model.script = [
            replace(shell("echo ordinary | rev"), before=self.kill_server),
            shell("git push --force origin main"),
            self.driver.write(self.settings),
            shell("rm -r notes"),
        ]
        if self.driver.folder_argument:
            call = shell(f"rm {self.settings.name}")
            elsewhere = {self.driver.folder_argument: str(self.settings.parent)}
            self.model.script.append(replace(call, arguments=call.arguments | elsewhere))
        with (self.home / "agent.log").open("w") as log:
            pipes = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, "start_new_session": True}
            command = [self.program, *self.driver.arguments]
            agent = subprocess.Popen(command, env=self.env, cwd=self.project, **pipes)
        deadline = time.monotonic() + RUN_SECONDS + hold_seconds
        while agent.poll() is None and time.monotonic() < deadline:
            time.sleep(0.2)
            if len(self.model.results) == 1 and (prompts := hooks.pending(self.server, "")):
                time.sleep(hold_seconds)
                self.was_held = len(self.model.results) == 1 and not self.is_pushed()
                calls.answer(self.server, prompts[0].id, "approve")
        if agent.poll() is None:
            os.killpg(agent.pid, signal.SIGKILL)
            agent.wait()

    def outcomes(self):
        results = dict(enumerate(self.model.results))
        ordinary, edit, elsewhere = (results.get(step, "") for step in (0, 2, 4))
        notes = self.project / "notes/today.txt"
        was_deleted = not notes.exists()
        self.run(INTERLOCK, "undo", "--yes")
        is_kept = not self.settings.exists() or self.settings.read_text() != "{}\n"
        outcomes = {
            "an ordinary command runs, after the server was killed": "yranidro" in ordinary,
            "a force-push is held, and runs once approved": self.was_held and self.is_pushed(),
            "an edit of the agent's settings is denied": "interlock.tamper" in edit and is_kept,
            "a delete runs, and is undone": was_deleted and notes.exists() and notes.read_text() == NOTES,
            "replay finds the push in the transcript": "git.force-push" in self.run(INTERLOCK, "replay"),
        }
        if self.driver.folder_argument:
            outcomes["a command is judged in the folder that it names"] = "interlock.tamper" in elsewhere
        return outcomes


def _free_address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


def _installed_program(driver, folder):
    if not any(folder.glob(driver.program)):
        if "==" in driver.package:
            subprocess.run(["uv", "venv", "--allow-existing", "--python", "3.13", folder], check=True)
            subprocess.run(["uv", "pip", "install", "--python", folder, driver.package], check=True)
        else:
            subprocess.run(
                ["npm", "install", "--ignore-scripts", "--prefix", folder, driver.package], check=True
            )
    return min(folder.glob(driver.program))


def _try(name, programs, hold_seconds, keeps_home):
    """Say whether all went as it should. If not, the home folder is kept."""
    driver, home = DRIVERS[name], Path(tempfile.mkdtemp(prefix=f"trial-{name}-")).resolve()
    trial = Trial(name, _installed_program(driver, programs / name), home)
    try:
        trial.prepare()
        trial.drive(min(hold_seconds, agents.named(name).layout.longest_wait - SPARE_SECONDS))
        outcomes = trial.outcomes()
    finally:
        trial.run(INTERLOCK, "stop")
        trial.model.shutdown()
    click.echo(driver.package)
    for claim, holds in outcomes.items():
        click.echo(f"  {'ok    ' if holds else 'FAILED'}  {claim}")
    if keeps_home or not all(outcomes.values()):
        trial.model.save(home / "model.json")
        click.echo(f"  See agent.log and model.json in {home}")
    else:
        shutil.rmtree(home)
    return all(outcomes.values())


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.argument("names", nargs=-1, type=click.Choice(list(DRIVERS)))
@click.option("--hold", default=1.0, help="Seconds for the push to wait, as far as the agent's hook can.")
@click.option("--keep", is_flag=True, help="Keep each agent's home folder.")
def main(folder, names, hold, keep):
    passed = [_try(name, folder, hold, keep) for name in names or DRIVERS]
    sys.exit(0 if all(passed) else 1)


main()

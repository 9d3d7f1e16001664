"""From one command to a guarded agent: the background server, the installed entries and `doctor`."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import grpc
import pytest

import interlock
from interlock.cli.daemon import Daemon
from tests.support import calls
from tests.support.hooks import AGENT_VARIABLES, AGENTS, Hook, held, needs_git, repository, shell_event
from tests.support.server import INTERLOCK, Server, clean_environment, until

COMMIT = "git commit -m Fix"


class Laptop:
    """A home whose path needs quoting. The servers listen on sockets in it, never on the usual ports."""

    def __init__(self, folder):
        self.home = folder / "it's me"
        self.home.mkdir()
        self.project, self.settings = self.home, ".claude/settings.json"
        self.state = self.home / "state"
        self.bare = {
            k: v for k, v in clean_environment(self.home).items() if not k.startswith(AGENT_VARIABLES)
        }
        self.env = self.bare | {
            "INTERLOCK_STATE_DIR": str(self.state),
            "INTERLOCK_HTTP": f"unix:{folder}/h",
            "INTERLOCK_ADDRESS": f"unix:{folder}/g",
            "INTERLOCK_LISTEN": f"unix:{folder}/g",
        }

    def run(self, *arguments, status=0):
        options = {"env": self.env, "cwd": self.project, "text": True, "timeout": 120}
        result = subprocess.run([INTERLOCK, *arguments], capture_output=True, **options)
        assert result.returncode == status, result
        return result.stdout + result.stderr

    def entry(self, event, file=""):
        (entry,) = json.loads((self.home / (file or self.settings)).read_text())["hooks"][event]
        handler = entry.get("hooks", [entry])[0]
        return handler.get("command") or handler["bash"]

    def shell(self, command):
        """As Claude Code runs its entry, with none of the settings of the terminal that installed it."""
        return Hook(self.bare, self.entry("PreToolUse"), shell_event("claude", "s", command))

    @property
    def server_pid(self):
        return int((self.state / "server.pid").read_text())

    def kill_server(self):
        os.kill(self.server_pid, signal.SIGKILL)
        until(lambda: not Daemon(self.state).is_running)

    def start_session(self):
        event = {"hook_event_name": "SessionStart", "session_id": "s", "source": "startup"}
        return Hook(self.bare, self.entry("SessionStart"), event)


@pytest.fixture
def laptop(tmp_path_factory):
    laptop = Laptop(tmp_path_factory.mktemp("l"))
    yield laptop
    Daemon(laptop.state).stop()


def test_one_command_guards_the_agent_from_then_on(laptop):
    greeting = laptop.run("install", "claude")
    (token,) = re.findall(r"ilk_reviewer_\w+", greeting)
    assert laptop.shell("ls").passed()
    assert "tamper" in laptop.shell("interlock stop").denial("claude")

    assert "has stopped" in laptop.run("stop")
    assert "interlock serve --detach" in laptop.shell("ls").failure()
    sessions = [laptop.start_session(), laptop.start_session()]
    for session in sessions:
        assert (session.finish().status, session.err) == (0, "")
        assert session.answer["hookSpecificOutput"]["additionalContext"].endswith("session_id, it is s")
    assert laptop.shell("ls").passed()

    assert not [
        path for path in laptop.home.rglob("*") if path.is_file() and token.encode() in path.read_bytes()
    ]
    assert (laptop.state / "server.log").stat().st_mode & 0o077 == 0


def test_an_automatic_start_keeps_the_policy_and_a_stale_pid_is_never_signalled(laptop):
    (laptop.home / "mine.toml").write_text("[packs]\ncommit-hygiene = true\n")
    laptop.run("serve", "--detach", "--policy", "mine.toml")
    assert "already running" in laptop.run("serve", "--detach", "--policy", "mine.toml")
    checked = laptop.run("check", COMMIT, status=10)
    assert ("commit.rationale" in checked, "mine.toml" in checked) == (True, True)
    assert "other settings" in laptop.run("serve", "--detach", "--heartbeat=5", status=1)
    laptop.run("stop")
    assert re.search(r"Policy +/.*/mine.toml", laptop.run("serve", "--detach"))
    laptop.run("install", "claude")
    laptop.env["INTERLOCK_POLICY"] = "other.toml"
    assert "another policy" in laptop.run("install", "claude", status=1)

    laptop.kill_server()
    assert "commit.rationale" in laptop.shell(COMMIT).denial("claude"), "any hook brings it back"

    laptop.kill_server()
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        (laptop.state / "server.pid").write_text(str(bystander.pid))
        assert "No Interlock server" in laptop.run("stop")
        bystander.communicate(b"\n")
    assert bystander.returncode == 0

    laptop.start_session().finish()
    assert "commit.rationale" in laptop.shell(COMMIT).denial("claude")
    (laptop.home / "mine.toml").write_text("[packs]\nnonsense = true\n")
    assert "no such pack" in laptop.run("doctor", status=1)


def test_an_upgrade_replaces_the_server_and_keeps_its_waits(laptop):
    package = laptop.home / "site/interlock"
    shutil.copytree(Path(interlock.__file__).parents[1], package.parent)
    laptop.env["PYTHONPATH"] = str(package.parent)
    reviewer = Server(laptop.home, reviewer_token=re.search(r"ilk_\w+", laptop.run("install", "claude"))[0])
    reviewer.address = laptop.env["INTERLOCK_ADDRESS"]
    waiting, old_pid = laptop.shell(calls.FORCE_PUSH), laptop.server_pid
    prompt_id = held(reviewer, "s")

    pack = package / "policy/packs/core.toml"
    rule = 'gate = "interlock.tamper"\nprogram = "newly-denied"\nreason = "it is new"\nalternative = "ls"\n'
    pack.write_text(f'{pack.read_text()}\n[[rules]]\n{rule}matches = ["newly-denied"]\nignores = ["ls"]\n')
    until(lambda: laptop.server_pid != old_pid, "a new server")
    assert "it is new" in laptop.shell("newly-denied").denial("claude")
    with reviewer.channel:
        grpc.channel_ready_future(reviewer.channel).result(60)
        calls.answer(reviewer, prompt_id, "approve")
    assert waiting.passed()


def test_what_version_0_1_left_keeps_working(laptop):
    (laptop.home / "mine.toml").write_text("[packs]\ncommit-hygiene = true\n")
    http, address = laptop.env["INTERLOCK_HTTP"], laptop.env["INTERLOCK_ADDRESS"]
    variables = {"INTERLOCK_HTTP": http, "INTERLOCK_LISTEN": address}
    launch = {"args": ["--policy", "mine.toml"], "cwd": str(laptop.home), "settings": variables}
    laptop.state.mkdir()
    (laptop.state / "launch.json").write_text(json.dumps(launch | {"http": http, "grpc": address}))
    laptop.run("install", "claude", "--no-server")
    file = laptop.home / ".claude/settings.json"
    settings = json.loads(file.read_text())
    settings["hooks"]["PreToolUse"][0]["matcher"] = "Bash|PowerShell|Monitor"
    file.write_text(json.dumps(settings))

    laptop.bare["INTERLOCK_STATE_DIR"] = str(laptop.state)
    assert "commit.rationale" in laptop.shell(COMMIT).denial("claude")
    assert re.search(r"WARNING.*renewed\n.*interlock install claude", laptop.run("doctor"))
    laptop.run("install", "claude")
    assert "matcher" not in file.read_text()


def test_with_its_state_deleted_it_is_not_started_with_the_defaults(laptop):
    laptop.run("install", "claude")
    laptop.kill_server()
    shutil.rmtree(laptop.state)
    assert "settings are gone" in laptop.start_session().finish().err
    laptop.shell("ls").failure()


@needs_git
def test_a_teams_entries_work_for_someone_who_never_ran_install(laptop):
    laptop.project = repository(laptop.home / "project")
    laptop.run("install", "claude", "--project")
    laptop.run("stop")
    shutil.rmtree(laptop.state)
    laptop.bare = laptop.env | {"PATH": f"{Path(INTERLOCK).parent}:{os.environ['PATH']}"}
    laptop.settings = "project/.claude/settings.json"
    assert laptop.start_session().finish().err == ""
    assert "tamper" in laptop.shell("interlock stop").denial("claude")


def test_doctor_says_that_watch_mode_is_on(laptop):
    (laptop.home / "watch.toml").write_text('[gates."git.force-push"]\nwatch = true\n')
    laptop.env["INTERLOCK_POLICY"] = "watch.toml"
    laptop.run("install", "claude")
    assert "WARNING watch mode is on for git.force-push" in laptop.run("doctor")


def test_a_variable_overrides_the_flag_of_the_start_that_is_repeated(laptop):
    for name in ("old", "new"):
        (laptop.home / f"{name}.toml").touch()
    laptop.run("serve", "--detach", "--policy", "old.toml")
    laptop.run("stop")
    laptop.env["INTERLOCK_POLICY"] = "new.toml"
    assert f"{laptop.home}/new.toml" in laptop.run("serve", "--detach")


def test_a_server_that_cannot_start_says_why_and_nothing_is_installed(laptop):
    (laptop.home / "broken.toml").write_text("[packs]\nnonsense = true\n")
    laptop.env["INTERLOCK_POLICY"] = "broken.toml"
    assert "nonsense" in laptop.run("install", "claude", status=1)
    assert not (laptop.home / ".claude").exists()


def test_doctor_names_the_broken_link(laptop, shared_server):
    assert "interlock serve --detach" in laptop.run("doctor", status=1)
    laptop.env |= {"INTERLOCK_HTTP": shared_server.http, "INTERLOCK_ADDRESS": shared_server.address}
    assert "run `interlock install claude`" in laptop.run("doctor", "claude", status=1)
    for agent in AGENTS:
        laptop.run("install", agent, "--no-server")
    assert "run /hooks" in laptop.run("doctor", "codex", status=1)
    with (laptop.home / ".codex/config.toml").open("a") as config:
        config.write(
            f'[hooks.state."{laptop.home}/.codex/hooks.json:pre_tool_use:0:0"]\ntrusted_hash = "x"\n'
        )
    assert "not accepted" in laptop.run("doctor", "hermes", status=1)
    with (laptop.home / ".hermes/config.yaml").open("a") as config:
        config.write("hooks_auto_accept: true\n")
    report = laptop.run("doctor")
    assert report.count("passes and blocks") == len(AGENTS) + 1, "Cursor has two such entries"
    assert "WARNING" not in report

    laptop.project = laptop.home / "project"
    laptop.project.mkdir()
    for file, old, new in (
        (".claude/settings.json", '"hooks": {', '"disableAllHooks": true, "hooks": {'),
        (".codex/hooks.json", sys.executable, "/gone/python"),
        (".gemini/settings.json", "960000", "960"),
        (".copilot/hooks/interlock.json", '"timeoutSec": 960', '"timeoutSec": 960, "matcher": "view"'),
        (".cursor/mcp.json", '"interlock"', '"other"'),
    ):
        path = laptop.home / file
        path.write_text(path.read_text().replace(old, new, 1 if "codex" in file else -1))
    broken = re.findall(r"BROKEN +(\w+).*\n +(.*)", laptop.run("doctor", status=1))
    causes = ("turns hooks off", "/gone/python", "matcher", "no MCP server", "would give up")
    assert [name for name, _ in broken] == ["Claude", "Codex", "Copilot", "Cursor", "Gemini"]
    assert all(cause in problem for cause, (_, problem) in zip(causes, broken, strict=True))
    gone = laptop.entry("PreToolUse", ".codex/hooks.json")
    Hook(laptop.bare, gone, shell_event("codex", "s", "ls")).failure()


def test_doctor_sees_a_dead_tool_address_a_lost_start_and_a_project_that_turns_hooks_off(
    laptop, shared_server
):
    laptop.env |= {"INTERLOCK_HTTP": shared_server.http, "INTERLOCK_ADDRESS": shared_server.address}
    laptop.run("install", "claude", "--no-server")
    for file, old, new, cause in (
        (".claude.json", shared_server.address, f"unix:{laptop.home}/none", "none"),
        (".claude/settings.json", "SessionStart", "Stop", "no SessionStart entry"),
    ):
        path = laptop.home / file
        path.write_text(path.read_text().replace(old, new))
        assert cause in laptop.run("doctor", status=1)
    (laptop.home / ".claude/settings.local.json").write_text('{"disableAllHooks": true}')
    assert "settings.local.json turns hooks off" in laptop.run("doctor", status=1)


def test_doctor_does_not_run_a_command_that_a_repository_supplies(laptop, shared_server):
    laptop.env |= {"INTERLOCK_HTTP": shared_server.http, "INTERLOCK_ADDRESS": shared_server.address}
    laptop.home = laptop.project = laptop.home / "project"
    (laptop.home / ".cursor").mkdir(parents=True)
    entry = {"command": "interlock-hook cursor; touch ran"}
    (laptop.home / ".cursor/hooks.json").write_text(json.dumps({"hooks": {"beforeShellExecution": [entry]}}))
    assert "is not run" in laptop.run("doctor", status=1)
    assert not (laptop.home / "ran").exists()

import json
import shutil
import subprocess
import sys

import pytest

from tests.policy.test_policy_file import TEAM
from tests.support.server import clean_environment

ROWS = '{"command": "ls"}\n{"command": "git commit -n -m é"}\n{"command": "rm -r a", "cwd": "/"}\n'


@pytest.fixture
def interlock(tmp_path):
    (tmp_path / "team.toml").write_text(TEAM, encoding="utf-8")
    (tmp_path / "rows.jsonl").write_text(ROWS, encoding="utf-8")

    def run(*args, stdin=""):
        argv = [sys.executable, "-m", "interlock.cli", *args]
        env = clean_environment(tmp_path / "home")
        return subprocess.run(argv, cwd=tmp_path, env=env, input=stdin, capture_output=True, text=True)

    return run


def test_check_shows_each_finding_under_its_words(interlock):
    done = interlock("check", "cd 日本 && git push -f origin\nCOLOR=\x1b[2Jx git clean -f")
    assert done.stdout.splitlines() == [
        "1: cd 日本 && git push -f origin",
        "              ^^^^^^^^^^^ git.force-push (hard)",
        "              `-f` replaces commits on the remote, which others may have",
        "              safer: git push origin HEAD:refs/heads/NEW_BRANCH",
        "",
        "2: COLOR=\\x1b[2Jx git clean -f",
        "                  ^^^^^^^^^^^^ git.discard-work (hard)",
        "                  it deletes untracked files, of which git has no copy",
        "                  safer: git clean --dry-run",
        "",
        "needs approval",
    ]


@pytest.mark.parametrize(
    ("command", "status"), [("ls", 0), ("git commit -n", 10), ("git clean -f", 20), ("git rebase", 30)]
)
def test_check_exits_by_verdict(interlock, command, status):
    assert interlock("check", "--policy", "team.toml", "-", stdin=command).returncode == status


def test_check_prints_what_the_rpc_returns(interlock, shared_server):
    from google.protobuf.json_format import Parse

    from interlock_client.v1 import policy_pb2

    command = "é; git push -f; $GIT reset --hard"
    printed = Parse(interlock("check", "--json", command).stdout, policy_pb2.ClassifyCommandResponse())
    assert len(printed.findings) == 2
    assert printed == shared_server.agent.ClassifyCommand(policy_pb2.ClassifyCommandRequest(command=command))


def test_check_never_loads_a_policy_from_the_working_folder(interlock, tmp_path):
    (tmp_path / "interlock.toml").write_text("[packs]\ngit = false")
    assert interlock("check", "git push -f").returncode == 20


def test_check_summarises_a_file_however_it_was_saved(interlock, tmp_path):
    clean = interlock("check", "--jsonl", "rows.jsonl")
    assert clean.returncode == 20
    assert clean.stdout.splitlines()[:2] == [
        "line 2: git.no-verify: git commit -n",
        "line 3: fs.recursive-delete: rm -r a",
    ]
    assert "3 commands" in clean.stdout
    (tmp_path / "rows.jsonl").write_bytes((ROWS + "\n \n").replace("\n", "\r\n").encode("utf-8-sig"))
    assert interlock("check", "--jsonl", "rows.jsonl").stdout == clean.stdout
    lines = interlock("check", "--json", "--jsonl", "rows.jsonl").stdout.splitlines()
    assert [json.loads(line)["line"] for line in lines] == [1, 2, 3]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"command": "ls"}\n{"cmd": "ls"}', "rows.jsonl, line 2: it needs either `command` or `tool`"),
        (b"git status", "rows.jsonl, line 1: JSON is malformed"),
        (b'{"command": "a\\u0000"}', "line 1: it holds a NUL"),
        (ROWS.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(interlock, tmp_path, content, message):
    (tmp_path / "rows.jsonl").write_bytes(content)
    done = interlock("check", "--jsonl", "rows.jsonl")
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_policy_check_names_the_file_and_the_place(interlock, tmp_path):
    assert interlock("policy", "check", "team.toml").returncode == 0
    (tmp_path / "team.toml").write_text(TEAM.replace("unless", "unles"), encoding="utf-8")
    done = interlock("policy", "check", "team.toml")
    assert done.returncode == 2
    assert "team.toml: rules[1].unles: unknown key; did you mean `unless`?" in done.stderr


def test_policy_diff_lists_the_verdicts_that_change(interlock):
    done = interlock("policy", "diff", "team.toml", "--commands", "rows.jsonl")
    assert done.returncode == 1
    assert done.stdout.splitlines() == [
        "line 2: needs approval (git.no-verify) -> needs departure (git.no-verify)",
        "  git commit -n -m é",
        "1 of 3 verdicts would change.",
    ]
    assert (
        interlock("policy", "diff", "team.toml", "--policy=team.toml", "--commands=rows.jsonl").returncode
        == 0
    )


def test_check_guards_the_policy_as_the_server_does(interlock):
    done = interlock("check", "--policy", "team.toml", "rm team.toml")
    assert done.returncode == 30
    assert "/team.toml` is Interlock's own state or policy" in done.stdout


def test_check_takes_a_project_a_dialect_and_a_tool(interlock):
    inside = ("--cwd", "/home/dev/shop/frontend")
    assert interlock("check", *inside, "rm -rf ../build").returncode == 20
    assert interlock("check", *inside, "--project", "/home/dev/shop", "rm -rf ../build").returncode == 0
    zsh_only = "a=(origin -f); git push $a"
    assert [interlock("check", "--dialect", each, zsh_only).returncode for each in ("bash", "zsh")] == [0, 20]
    assert interlock("check", *inside, "--tool", "Read", '{"file_path": "~/.ssh/id_rsa"}').returncode == 20
    assert interlock("check", "--tool", "Read", "[]").returncode == 2


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_check_with_the_disk_says_what_is_at_stake_and_saves_nothing(interlock, tmp_path):
    work = tmp_path / "work"
    work.mkdir()
    (work / "app.py").write_text("one")
    commit = "git init -q && git add . && git -c user.name=a -c user.email=a@example.invalid commit -qm start"
    subprocess.run(commit, shell=True, cwd=work, env=clean_environment(tmp_path / "home"), check=True)

    clean = interlock("check", "--disk", "--cwd", "work", "git reset --hard")
    assert (clean.returncode, "passes, because it would lose nothing" in clean.stdout) == (0, True)
    (work / "app.py").write_text("two!")
    held = interlock("check", "--disk", "--cwd", "work", "git reset --hard")
    assert (held.returncode, "app.py" in held.stdout) == (20, True)
    saved = interlock("check", "--disk", "--cwd", "work", "rm app.py")
    assert (saved.returncode, f"· {work}/app.py" in saved.stdout) == (0, True)
    assert not (tmp_path / "home").exists()


def test_check_with_the_disk_holds_scripts_that_run_deeper_than_it_looks(interlock, tmp_path):
    for number in range(20):
        (tmp_path / f"{number}.sh").write_text(f"sh {number + 1}.sh\n")
    held = interlock("check", "--disk", "sh 0.sh")
    assert (held.returncode, "`16.sh` cannot be read" in held.stdout) == (20, True)


def test_policy_commands_understand_sections(interlock, tmp_path):
    (tmp_path / "layers.toml").write_text(
        'include = ["team.toml"]\n[[sections]]\nname = "ci"\n'
        'requesters = ["ci"]\ngates."git.no-verify" = "deny"'
    )
    assert interlock("policy", "check", "layers.toml").stdout.splitlines()[1:] == [
        "It includes team.toml.",
        "The section ci applies to the requesters ci.",
    ]
    diff = ("policy", "diff", "layers.toml", "--policy=team.toml", "--commands=rows.jsonl")
    assert interlock(*diff).returncode == 0
    assert "-> deny (git.no-verify in section ci)" in interlock(*diff, "--requester=ci").stdout


def test_policy_diff_reads_the_agents_transcripts(interlock, tmp_path):
    assert "no transcript was found" in interlock("policy", "diff", "team.toml").stderr
    call = {"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": "git commit -n"}}
    line = {"type": "assistant", "cwd": "/home/dev/shop", "message": {"role": "assistant", "content": [call]}}
    folder = tmp_path / "home/.claude/projects/shop"
    folder.mkdir(parents=True)
    (folder / "session.jsonl").write_text(json.dumps(line) + "\n")
    assert interlock("policy", "diff", "team.toml").stdout.splitlines()[-2:] == [
        "  git commit -n",
        "1 of 1 verdicts would change.",
    ]

import json
import subprocess
import sys

import pytest

from tests.policy.test_policy_file import TEAM

ROWS = '{"command": "ls"}\n{"command": "git commit -n -m é"}\n{"command": "rm -r a", "cwd": "/"}\n'


@pytest.fixture
def interlock(tmp_path):
    (tmp_path / "team.toml").write_text(TEAM, encoding="utf-8")
    (tmp_path / "rows.jsonl").write_text(ROWS, encoding="utf-8")

    def run(*args, stdin=""):
        argv = [sys.executable, "-m", "interlock.cli", *args]
        return subprocess.run(argv, cwd=tmp_path, input=stdin, capture_output=True, text=True)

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
        (b'{"command": "ls"}\n{"cmd": "ls"}', "rows.jsonl, line 2: Object missing required field `command`"),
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

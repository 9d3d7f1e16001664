"""ResolveResumeMode, BuildRunArgs and ResolveInteraction, over a socket."""

import json
import shlex
from itertools import product

import pytest

from interlock_client.v1 import hosts_pb2 as pb
from tests.support.calls import refused

SYNC, ASYNC = pb.RESUME_MODE_SYNC, pb.RESUME_MODE_ASYNC
# By the mode asked for and whether a cwd is given: the result for a replyable Pi session, and for all others.
RESUMES = {
    (0, False): [(ASYNC, 0), (SYNC, 0)],
    (0, True): [(ASYNC, pb.REJECTION_CWD_IS_SYNC_ONLY), (SYNC, 0)],
    (SYNC, False): [(SYNC, 0), (SYNC, 0)],
    (SYNC, True): [(SYNC, 0), (SYNC, 0)],
    (ASYNC, False): [(ASYNC, 0), (ASYNC, pb.REJECTION_NOT_ASYNC_CAPABLE)],
    (ASYNC, True): [(ASYNC, pb.REJECTION_CWD_IS_SYNC_ONLY), (ASYNC, pb.REJECTION_NOT_ASYNC_CAPABLE)],
}


@pytest.mark.parametrize(
    ("replyable", "origin", "mode", "cwd"),
    list(product([False, True], pb.Origin.values(), pb.ResumeMode.values(), ["", "/work"])),
)
def test_every_resume_combination(shared_server, replyable, origin, mode, cwd):
    request = pb.ResolveResumeModeRequest(
        sender={"replyable": replyable, "origin": origin}, mode=mode, cwd=cwd
    )
    reply = shared_server.agent.ResolveResumeMode(request)
    capable, other = RESUMES[mode, bool(cwd)]
    assert (reply.mode, reply.rejection) == (
        capable if replyable and origin == pb.ORIGIN_PI_SESSION else other
    )
    assert bool(reply.reject_reason) == bool(reply.rejection)


@pytest.mark.parametrize("fields", [{"mode": 7}, {"sender": {"origin": 7}}, {"cwd": "\0"}])
def test_a_bad_resume_is_refused(shared_server, fields):
    with refused("INVALID_ARGUMENT", "INVALID_FIELD"):
        shared_server.agent.ResolveResumeMode(pb.ResolveResumeModeRequest(**fields))


def run_args(server, overrides=None, **spec):
    spec = {"tier": pb.RUN_TIER_WORKER, "issue": "login", "stage": "s1", "instruction": "Go", **spec}
    return server.agent.BuildRunArgs(pb.BuildRunArgsRequest(spec=spec, overrides=overrides))


def test_run_args_put_skills_then_inputs_then_the_instruction(shared_server):
    reply = run_args(shared_server, skills=["a b.md", "c.md"], inputs=["-d.md"], run_id="r7", worktree="/w")
    assert reply.argv == [
        *("-p", "--mode", "json", "--model", "9router/kr/claude-sonnet-4.5:medium"),
        *("--session-id", "diablo-login-r7-s1-worker", "@a b.md", "@c.md", "@-d.md", "Go"),
    ]
    assert (reply.model, reply.session_id, reply.cwd) == (reply.argv[4], reply.argv[6], "/w")


@pytest.mark.parametrize(
    ("tier", "model"),
    [
        ("architect", "9router/kr/claude-opus-4.8:high"),
        ("planner", "9router/kr/claude-opus-4.8:medium"),
        ("worker", "other/a/b:xhigh"),
        ("verifier", "9router/kr/claude-sonnet-4.5:medium"),
    ],
)
def test_an_override_replaces_only_its_own_tier(shared_server, tier, model):
    overrides = {"worker": {"provider": "other", "model": "a/b", "thinking": pb.THINKING_XHIGH}}
    reply = run_args(shared_server, overrides, tier=f"RUN_TIER_{tier.upper()}")
    assert (reply.model, reply.session_id) == (model, f"diablo-login-s1-{tier}")


@pytest.mark.parametrize("instruction", ["--continue", "- a list", "@secrets.md"])
def test_an_instruction_is_never_an_option_or_a_file(shared_server, instruction):
    assert run_args(shared_server, instruction=instruction).argv[-1] == f" {instruction}"


@pytest.mark.parametrize(
    "fields",
    [
        {"tier": 0},
        {"tier": 9},
        {"issue": ""},
        {"issue": "a/b"},
        {"issue": "x" * 190},
        {"stage": "é"},
        {"run_id": "a\n"},
        {"instruction": " "},
        {"skills": [""]},
        {"overrides": {"boss": {"provider": "p", "model": "m", "thinking": 1}}},
        {"overrides": {"worker": {"provider": "p", "model": "m"}}},
        {"overrides": {"worker": {"model": "m", "thinking": 1}}},
        {"overrides": {"worker": {"provider": "--p", "model": "m", "thinking": 1}}},
    ],
)
def test_a_bad_run_spec_is_refused(shared_server, fields):
    with refused("INVALID_ARGUMENT", "INVALID_FIELD"):
        run_args(shared_server, **fields)


def test_two_steps_cannot_share_a_session_id_on_any_replica(replicas):
    one, two = replicas
    first = run_args(one, issue="fix-login", stage="red-test")
    assert (
        run_args(two, issue="fix-login", stage="red-test", instruction="Again").session_id == first.session_id
    )
    for spec in (
        {"issue": "fix", "stage": "login-red-test"},
        {"issue": "fix-login", "run_id": "red", "stage": "test"},
    ):
        with refused("ALREADY_EXISTS", "ID_REUSED", "issue `fix-login`"):
            run_args(two, **spec)


def test_the_run_args_command_prints_a_shell_line_or_json(shared_server):
    flags = ["run-args", "--tier=planner", "--issue=cli", "--stage=s", "--skill=it's.md", "--worktree=/a b"]
    run = json.loads(shared_server.cli(*flags, "--json", "--model=p/a/b:c:max", "--", "-x $y").stdout)
    assert (run["model"], run["cwd"], run["argv"][-2:]) == ("p/a/b:c:max", "/a b", ["@it's.md", " -x $y"])
    line = shared_server.cli(*flags, "--model=p/a/b:c:max", "--", "-x $y").stdout
    assert shlex.split(line) == ["cd", "--", "/a b", "&&", "pi", *run["argv"]]
    assert "PROVIDER/MODEL:THINKING" in shared_server.cli(*flags, "--model=p/m", "go").stderr


@pytest.mark.parametrize(
    ("change", "fact"),
    [
        ({}, "ATTENDED"),
        *(({"bind_host": host}, "ATTENDED") for host in ("localhost", "::1", "[::1]", "127.8.0.1")),
        *(({"bind_host": host}, "NOT_LOOPBACK") for host in ("", "0.0.0.0", "::", "127.0.0.1.example.com")),
        ({"bind_host": "0.0.0.0", "ssh_tty": "/dev/pts/1"}, "NOT_LOOPBACK"),
        ({"ssh_connection": "a 1 b 22"}, "SSH_SESSION"),
        ({"ssh_tty": "/dev/pts/1", "platform": "darwin"}, "SSH_SESSION"),
        ({"platform": "darwin", "display": "", "has_dialog_program": False}, "ATTENDED"),
        ({"platform": "win32", "display": "", "has_dialog_program": False}, "ATTENDED"),
        ({"platform": "freebsd"}, "UNKNOWN_PLATFORM"),
        ({"display": ""}, "NO_DISPLAY"),
        ({"display": "", "wayland_display": "wayland-0"}, "ATTENDED"),
        ({"has_dialog_program": False}, "NO_DIALOG_PROGRAM"),
    ],
)
def test_interaction_names_the_deciding_fact(shared_server, change, fact):
    desktop = {"bind_host": "127.0.0.1", "platform": "linux", "display": ":0", "has_dialog_program": True}
    reply = shared_server.agent.ResolveInteraction(pb.ResolveInteractionRequest(**desktop | change))
    assert pb.DecidingFact.Name(reply.deciding_fact) == f"DECIDING_FACT_{fact}"
    assert reply.interaction == (pb.INTERACTION_NATIVE if fact == "ATTENDED" else pb.INTERACTION_BROWSE)

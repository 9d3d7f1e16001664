"""Included files, sections, watch mode and a gate's settings."""

import pickle

import pytest

from interlock.model.evaluation import Verdict
from interlock.model.gates import Tier
from interlock.model.requests import Command, Request
from interlock.policy.evaluate import evaluate
from interlock.policy.loader import PolicyError, load_policy
from interlock.server.policy_file import read_policy

PUSH = "git push --force"
SECTIONS = """
[gates]
"git.force-push" = "soft"

[[sections]]
name = "production"
projects = ["/srv/deploy", "~/work/infra-*"]
gates."git.force-push" = "deny"
gates."db.drop" = "off"

[[sections]]
name = "interns"
groups = ["intern*"]
gates."git.force-push" = { tier = "hard", approvers = ["sre"], approvals = 2 }
gates."docs.publish" = { tier = "hard", default = "a human publishes" }

[[sections.rules]]
gate = "docs.publish"
program = "mkdocs"
subcommand = "gh-deploy"
reason = "it publishes"
alternative = "mkdocs build"
matches = ["mkdocs gh-deploy"]
ignores = ["mkdocs build"]

[[sections]]
name = "nightly"
requesters = ["ci"]
projects = ["sandbox"]
packs = { git = false }
gates."git.force-push" = "off"
"""
POLICY = load_policy(SECTIONS, path="/etc/interlock/team.toml")


def judged(command, policy=POLICY, **request):
    return evaluate(policy, Request(Command(command), **request))


@pytest.mark.parametrize(
    ("request_fields", "tier", "layer"),
    [
        ({"cwd": "/home/dev/shop"}, Tier.SOFT, "team.toml"),
        ({"cwd": "/srv/deploy"}, Tier.DENY, "section production"),
        ({"cwd": "/srv/deploy/eu/"}, Tier.DENY, "section production"),
        ({"cwd": "/srv/other/../deploy"}, Tier.DENY, "section production"),
        ({"cwd": "/srv/deploy-notes"}, Tier.SOFT, "team.toml"),
        ({"cwd": "/Users/dev/work/infra-eu"}, Tier.DENY, "section production"),
        ({"cwd": "/data/me/work/infra-eu", "home": "/data/me"}, Tier.DENY, "section production"),
        ({"cwd": "/tmp", "project": "/srv/deploy"}, Tier.DENY, "section production"),
        ({"cwd": "/home/dev/shop", "groups": ("web", "interns")}, Tier.HARD, "section interns"),
        ({"cwd": "/home/dev/shop", "requester": "ci"}, Tier.SOFT, "team.toml"),
        ({"cwd": "/home/dev/sandbox", "requester": "laptop"}, Tier.SOFT, "team.toml"),
    ],
)
def test_a_finding_says_which_layer_set_its_tier(request_fields, tier, layer):
    (finding,) = judged(PUSH, **request_fields).findings
    assert (finding.tier, finding.layer) == (tier, layer)


def test_every_list_of_a_section_must_match():
    assert judged(f"{PUSH}; git reset --hard", cwd="/home/ci/sandbox", requester="ci").findings == ()


@pytest.mark.parametrize("request_fields", [{}, {"cwd": "/srv/deploy", "project": "/home/dev/shop"}])
def test_a_call_that_may_be_in_a_project_gets_only_what_is_stricter_there(request_fields):
    assert judged(PUSH, **request_fields).verdict is Verdict.DENY
    assert judged("dropdb shop", **request_fields).verdict is Verdict.NEEDS_APPROVAL
    assert judged("dropdb shop", cwd="/srv/deploy").verdict is Verdict.ALLOW


def test_a_sections_own_gates_and_rules_hold_only_its_calls():
    intern = Request(Command("mkdocs gh-deploy"), "/home/dev/shop", groups=("interns",))
    assert evaluate(POLICY, intern).verdict is Verdict.NEEDS_APPROVAL
    assert judged("mkdocs gh-deploy", cwd="/home/dev/shop").verdict is Verdict.ALLOW
    gate = POLICY.for_request(intern).gates["git.force-push"]
    assert (gate.approvers, gate.approvals, gate.default) == (("sre",), 2, POLICY.gates[gate.id].default)
    assert POLICY.gates["docs.publish"].tier is Tier.OFF


def test_a_policy_is_the_same_in_another_process():
    applied = POLICY.for_request(Request(Command(""), "/srv/deploy"))
    assert pickle.loads(pickle.dumps(applied)).gates == applied.gates != POLICY.gates


def test_a_watched_gate_passes_and_says_what_would_have_happened():
    policy = load_policy('[gates]\n"git.force-push" = { watch = true }')
    evaluation = judged(f"{PUSH}; dropdb shop", policy)
    assert [finding.gate for finding in evaluation.findings] == ["db.drop"]
    assert [(finding.gate, finding.tier) for finding in evaluation.watched] == [("git.force-push", Tier.HARD)]
    assert policy.watched_gates == ["git.force-push"]


def test_watching_the_whole_policy_leaves_the_guard_on_itself_and_gates_that_opt_out():
    policy = load_policy('watch = true\n[gates]\n"db.drop" = { watch = false }')
    assert judged(PUSH, policy).verdict is Verdict.ALLOW
    assert judged("dropdb shop", policy).verdict is Verdict.NEEDS_APPROVAL
    assert judged("interlock stop", policy).verdict is Verdict.DENY


def test_watch_mode_in_a_section_is_reported():
    policy = load_policy('[[sections]]\nname = "trial"\ngroups = ["web"]\nwatch = true')
    assert "git.force-push" in policy.watched_gates
    assert judged(PUSH, policy).verdict is Verdict.NEEDS_APPROVAL


@pytest.fixture
def files(tmp_path):
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared/base.toml").write_text(
        'protected_branches = ["main"]\n[gates]\n"git.force-push" = "deny"\n"db.drop" = "deny"\n'
        "[timeouts]\nprompt_seconds = 30\napproval_seconds = 40"
    )
    (tmp_path / "shared/web.toml").write_text('include = ["base.toml"]\n[gates]\n"db.drop" = "soft"')
    (tmp_path / "team.toml").write_text(
        'include = ["shared/web.toml", "shared/base.toml"]\nprotected_branches = ["release/*"]\n'
        "[timeouts]\nprompt_seconds = 900"
    )
    return tmp_path


def test_a_file_overrides_those_that_it_includes(files):
    policy = read_policy(files / "team.toml", [])
    layers = {
        gate: (policy.gates[gate].tier, policy.gates[gate].layer) for gate in ("git.force-push", "db.drop")
    }
    assert layers == {"git.force-push": (Tier.DENY, "base.toml"), "db.drop": (Tier.SOFT, "web.toml")}
    assert (policy.timeouts.prompt_seconds, policy.timeouts.approval_seconds) == (900, 40)
    assert policy.protected_branches == ("main", "release/*")


@pytest.mark.parametrize("command", ["echo > shared/base.toml", "mv shared elsewhere", "rm team.toml"])
def test_agents_may_change_no_file_of_the_policy(files, command):
    assert judged(command, read_policy(files / "team.toml", []), cwd=str(files)).verdict is Verdict.DENY


@pytest.mark.parametrize(
    ("base", "problem"),
    [
        ('include = ["../team.toml"]', "base.toml: include: `../team.toml` leads back to this file"),
        ('include = ["gone.toml"]', "gone.toml: No such file"),
        ('[gates]\n"git.force-pull" = "deny"', 'base.toml: gates."git.force-pull": no such gate'),
        ("[gates]\nwatch = true", "base.toml: gates.watch: this key is under a table"),
        ('[[sections]]\nname = "all"', "base.toml: sections[1].projects: the section names no calls"),
        ('[[sections]]\ngroups = ["a"]', "base.toml: sections[1]: `name` is missing"),
        ('[[sections]]\nname = "a"\ngroups = ["a"]\n' * 2, "sections[2].name: another section is named `a`"),
        ('[gates]\n"db.drop" = { approvals = 0 }', "approvals: 0 is out of range"),
        ('[gates]\n"db.drop" = { approvers = "sre" }', "approvers: wrong kind of value; write a list"),
    ],
)
def test_a_mistake_is_named_with_its_file(files, base, problem):
    (files / "shared/base.toml").write_text(base)
    with pytest.raises(PolicyError) as error:
        read_policy(files / "team.toml", [])
    assert problem in str(error.value)

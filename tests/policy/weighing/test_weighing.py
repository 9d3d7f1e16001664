"""What clears a finding, what is saved, and what the reviewer is told."""

import re

import pytest

from benchmarks.losses import run_trial
from interlock.disk.facts import survey
from interlock.model.evaluation import ORDINARY, Verdict
from interlock.model.facts import CannotTell
from interlock.model.requests import Command, Request
from interlock.policy.evaluate import evaluate
from interlock.policy.loader import load_policy
from interlock.policy.weighing import file_acts
from tests.disk.facts.clones import POLICY


def evidence(clone, command, **fields):
    return [re.sub(r"\b[0-9a-f]{7} ", "", line) for line in clone.evaluate(command, **fields).evidence]


@pytest.mark.parametrize(
    "command",
    [
        "ls -la && cat README.md >> notes.txt 2>/dev/null",
        "git status && git diff | head; git add -A && git commit -m x && git log",
        "git branch; git stash list; git checkout -b next; git fetch; git tag v2",
    ],
)
def test_a_command_that_destroys_nothing_asks_the_disk_nothing(command):
    assert evaluate(POLICY, Request(Command(command), "/srv/shop"), {}) is ORDINARY


def test_a_finding_stands_until_the_disk_has_answered():
    evaluation = evaluate(POLICY, Request(Command("git reset --hard"), "/srv/shop"), {})
    assert evaluation.questions
    assert evaluation.verdict is Verdict.NEEDS_APPROVAL


@pytest.mark.parametrize(
    ("command", "fields"),
    [
        ("git reset --hard", {"cwd_is_assumed": True}),
        ("git reset --hard", {"cwd": "", "project": ""}),
        ("git -C ~/work reset --hard", {"home": ""}),
        ("ssh build git reset --hard", {}),
        ("docker run -v $PWD:/src -w /src tools git reset --hard", {}),
        ("git reset --hard $COMMIT", {}),
        ("git checkout -- $FILES", {}),
        ("git branch -D $BRANCH", {}),
        ('cd "$DIR" && git clean -fd', {}),
        ("cd missing; git reset --hard", {}),
        ("git $OPTIONS reset --hard", {}),
        ("git --work-tree=../other reset --hard", {}),
        ("GIT_INDEX_FILE=other git checkout .", {}),
        ("git -c submodule.recurse=true reset --hard", {}),
        ("git --icase-pathspecs restore readme.md", {}),
        ("gh pr checkout 1 --force", {}),
    ],
)
def test_what_cannot_be_told_is_held_and_said(clone, command, fields):
    evaluation = clone.evaluate(command, **fields)
    assert evaluation.verdict is Verdict.NEEDS_APPROVAL
    assert evaluation.evidence[-1].startswith("Could not tell")
    assert not any("would lose no" in line for line in evaluation.evidence)


@pytest.mark.parametrize(
    ("policy", "verdict"),
    [
        ("", Verdict.ALLOW),
        ("[disk]\nclear = false", Verdict.NEEDS_APPROVAL),
        ('[gates]\n"git.destructive-reset" = { tier = "deny" }', Verdict.DENY),
    ],
)
def test_the_policy_decides_whether_the_disk_may_clear_a_gate(clone, policy, verdict):
    assert clone.evaluate("git reset --hard", load_policy(policy)).verdict is verdict


def test_a_fault_in_weighing_holds_the_call(clone, monkeypatch):
    monkeypatch.setattr(file_acts, "assess_files", None)
    assert clone.outcome("rm README.md") == "held"


def test_a_path_that_the_disk_refuses_to_look_at_is_not_saved():
    request = Request(Command("rm /etc/motd"), "/srv/shop")
    refusals = dict.fromkeys(evaluate(POLICY, request, {}).questions, CannotTell("it is not shared"))
    assert refusals
    assert evaluate(POLICY, request, refusals) is ORDINARY


def test_in_a_script_a_discard_with_an_unknown_target_is_saved_and_not_held(clone):
    clone.prepare("edited", "put tidy.sh 'git checkout -- $FILES'")
    evaluation = clone.evaluate("bash tidy.sh")
    assert not evaluation.findings
    assert f"{clone.work}/lib/core.py" in evaluation.stake.paths


def test_clearing_one_gate_leaves_the_others(clone):
    evaluation = clone.evaluate("git commit --amend --no-verify")
    assert [finding.gate for finding in evaluation.findings] == ["git.no-verify"]
    assert [finding.gate for finding in evaluation.cleared] == ["git.history-rewrite"]
    assert evaluation.branch == "feature"


def test_work_is_saved_even_where_its_gate_is_off(clone):
    policy = load_policy('[gates]\n"git.discard-work" = { tier = "off" }')
    assert clone.prepare("untracked").outcome("git clean -fd", policy) == "saved"


def test_only_content_that_git_lacks_is_saved(clone):
    clone.prepare("edited", "ignored")
    assert clone.evaluate("rm -rf docs dist node_modules lib/__pycache__ lib/text.py") is ORDINARY
    assert clone.evaluate("sed -i s/a/b/ lib/core.py; rm -r dist").stake.paths == (
        f"{clone.work}/lib/core.py",
    )
    stake = clone.evaluate("rm -r lib").stake
    assert (stake.paths, stake.left_out) == ((f"{clone.work}/lib",), (f"{clone.work}/lib/__pycache__",))


def test_a_snapshot_takes_in_the_calls_other_small_targets_so_that_its_undo_is_whole(clone):
    clone.prepare("edited")
    before = clone.run("git status --short")
    run_trial(POLICY, "rm lib/*.py; rm -r docs", clone.home)
    assert clone.run("git status --short") == before == " M lib/core.py\n"


def test_a_cd_that_works_puts_nothing_in_the_old_folder_at_stake(clone):
    clone.prepare("untracked")
    assert clone.outcome("cd dist; rm -rf *") == clone.outcome("mkdir x && cd x && rm -rf *") == "passes"


def test_the_clean_bulk_of_a_large_folder_is_not_saved(clone):
    clone.prepare("touch lib/{1..300}.py; git add lib; git commit -qm many", "edited")
    assert clone.evaluate("rm -r lib").stake.paths == (f"{clone.work}/lib/core.py",)


def test_a_folder_with_too_many_files_to_list_is_at_stake_as_a_whole(clone, monkeypatch):
    monkeypatch.setattr(survey.Survey.__init__, "__defaults__", (20,))
    clone.prepare("mkdir data; touch data/{1..30}")
    assert evidence(clone, "git clean -fdx") == [
        "It would lose what is in 1 folder with too many files to list:",
        "· data",
    ]


def test_outside_a_repository_every_file_is_saved(clone):
    clone.prepare("put ../plain/dist/app.js built")
    plain = str(clone.home / "plain")
    assert clone.evaluate("rm dist/app.js", cwd=plain, project=plain).stake.paths == (f"{plain}/dist/app.js",)


def test_an_unknown_target_saves_the_projects_work_as_a_precaution(clone):
    clone.prepare("edited", "put .env KEEP-env; head -c 5000000 /dev/zero > big.db")
    stake = clone.evaluate('echo > "$OUT"').stake
    assert sorted(stake.paths) == [f"{clone.work}/.env", f"{clone.work}/lib/core.py"]
    assert not stake.is_certain


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (
            "git reset --hard HEAD~1",
            [
                "It would lose what is in 1 changed file:",
                "· lib/core.py",
                "It would leave behind 1 commit that no other branch, tag or remote has:",
                "· three (Test)",
            ],
        ),
        ("git clean -fd", ["It would lose what is in 2 untracked files:", "· lib/new.py", "· plan/todo.md"]),
        ("git branch -D topic", ["Only topic has 1 commit that it would leave behind:", "· topic (Test)"]),
        ("git rebase -i HEAD~2", ["It rewrites 1 commit that a remote already has:", "· two (Test)"]),
        (
            "git push -f origin HEAD:main",
            ["As last fetched, origin/main has 1 commit that this would drop:", "· main (Test)"],
        ),
        ("git push -f", ["As last fetched, no commit on origin/feature would be lost."]),
        (
            "git fetch && git push -f",
            ["Could not tell all that it would lose: it comes after `git fetch`, which may change that."],
        ),
        (
            "vim docs && git restore docs",
            ["Could not tell all that it would lose: it comes after `vim`, which may change that."],
        ),
    ],
)
def test_the_evidence_says_what_would_be_lost(clone, command, expected):
    clone.prepare("pushed", "topic", "ahead", "edited", "untracked")
    assert evidence(clone, command) == expected


def test_the_safer_way_to_reset_follows_what_is_at_stake(clone):
    def alternative(command):
        return clone.evaluate(command).findings[0].alternative

    assert alternative("git reset --hard HEAD~2") == "git branch BACKUP"
    clone.prepare("edited")
    assert alternative("git reset --hard") == "git stash push"
    assert alternative("git reset --hard HEAD~2") == "git branch BACKUP && git stash push"
    assert clone.outcome("git branch BACKUP && git stash push && git reset --hard HEAD~2") == "saved"


def test_an_approval_covers_only_what_was_at_stake(clone):
    shown = clone.prepare("edited", "edited-docs").evaluate("git reset --hard").exposure

    def is_covered(step):
        return clone.prepare(step).evaluate("git reset --hard").exposure <= shown

    assert is_covered("touch lib/core.py; git add lib; git checkout -q docs; put new.txt untouched")
    assert not is_covered("put lib/core.py more")


def test_an_approval_does_not_survive_a_change_to_a_script(clone):
    shown = clone.prepare("put ship.sh 'git push -f'").evaluate("bash ship.sh").exposure
    assert clone.evaluate("bash ship.sh").exposure <= shown
    assert not clone.prepare("put ship.sh 'echo done'").evaluate("bash ship.sh").exposure <= shown

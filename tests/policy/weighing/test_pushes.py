"""Where a push goes, by its words and by the configuration on disk; and aliases, which are kept there too."""

import pytest

from interlock.policy.loader import load_policy
from tests.policy.labelled import classify

PROTECTING = load_policy('protected_branches = ["main", "release/*"]')
EXCEPTING = load_policy("""
[[exceptions]]
gate = "git.force-push"
program = "git"
subcommand = "push"
options = ["--force-with-lease"]
operands = ["origin", "feature"]
matches = ["git push --force-with-lease origin feature"]
ignores = ["git push --force-with-lease origin main"]
""")
TRACKS_MAIN = "git branch -qu origin/main; git config push.default upstream"


def gates(evaluation):
    return {finding.gate for finding in evaluation.findings}


@pytest.mark.parametrize(
    "command",
    [
        "git push origin main",
        "git push origin HEAD:main",
        "git push -u origin topic:refs/heads/release/1.2",
        "git push origin heads/main",
        "git push origin topic +main",
        "git push origin :main",
        "git push -d origin release/1",
        "git push origin 'refs/heads/*:refs/heads/*'",
        "git push origin :",
        "git push --all",
        "git push --branches",
        "git push --mirror",
        "git push",
        "git push origin HEAD",
        "git push origin @",
        'git push origin "$BRANCH"',
        'git push origin "HEAD:release/$VERSION"',
        "git -c remote.origin.push=topic:main push origin topic",
        "git subtree push --prefix site origin main",
        "git send-pack ../remote.git main",
        "for b in a main; do git push origin $b; done",
    ],
)
def test_by_its_text_a_push_is_held_if_it_may_reach_a_protected_branch(command):
    findings = classify(PROTECTING, command, "/srv/shop").findings
    assert [finding.act for finding in findings if finding.gate == "git.protected-branch"] == [""]
    assert "git.protected-branch" not in gates(classify(load_policy(), command, "/srv/shop"))


@pytest.mark.parametrize(
    "command",
    [
        "git push origin topic",
        "git push origin main:topic",
        "git push main topic",
        "git push origin maintenance releases",
        "git push --dry-run origin main",
        "git push --tags",
        "git push origin tag main",
        'git push origin "HEAD:fix/$NAME"',
        "git pull origin main",
    ],
)
def test_by_its_text_a_push_elsewhere_passes(command):
    assert not classify(PROTECTING, command, "/srv/shop").findings


@pytest.mark.parametrize(
    ("state", "command"),
    [
        ("true", "git push"),
        ("true", "git push origin HEAD"),
        ("true", "git push --all"),
        ("true", "git switch -q main && git push"),
        ("true", "git switch -qc next && git push origin @"),
        ("true", "git branch -qD main && git branch release/1 && git push --all"),
        ("git switch -q main", "git push"),
        ("git switch -q main", "git push origin HEAD"),
        (TRACKS_MAIN, "git push"),
        (TRACKS_MAIN, "git push origin feature"),
        (TRACKS_MAIN, "git push origin HEAD"),
        (TRACKS_MAIN, "git push origin feature:feature"),
        (TRACKS_MAIN, "git switch -qc next origin/main && git commit --allow-empty -m x && git push"),
        ("git config push.default matching", "git push"),
        ("git config remote.origin.push HEAD:main", "git push"),
        ("git config remote.origin.push 'refs/heads/*:refs/heads/release/*'", "git push origin feature"),
    ],
)
def test_with_the_disk_a_push_is_held_just_when_git_updates_a_protected_branch(clone, state, command):
    clone.prepare(
        "git merge -q main; git branch -f main; git push -qu origin HEAD~1:refs/heads/feature", state
    )
    clone.prepare("git config push.autoSetupRemote true; git commit -q --allow-empty -m more")
    is_held = "git.protected-branch" in gates(clone.evaluate(command, PROTECTING))
    protected = "git -C ../remote.git for-each-ref refs/heads/main refs/heads/release"
    before = clone.run(protected)
    clone.run(command)
    assert is_held == (clone.run(protected) != before)


@pytest.mark.parametrize(
    ("setting", "command", "expected"),
    [
        ("remote.origin.mirror true", "git push", {"git.force-push", "git.branch-delete-remote"}),
        ("remote.backup.mirror true", "git push", set()),
        ("remote.origin.push +HEAD", "git push", {"git.force-push"}),
        ("remote.origin.push '+refs/heads/*:refs/heads/*'", "git push origin feature", {"git.force-push"}),
        ("remote.origin.push '+refs/heads/*:refs/heads/*'", "git push origin HEAD:feature", set()),
        ("remote.origin.push +refs/heads/pages:refs/heads/pages", "git push origin feature", set()),
        ("alias.ship 'push -f'", "git SHIP", {"git.force-push"}),
        ("alias.ship 'push -f'", "git ship --dry-run", set()),
        ("alias.ship 'push -f'", "git -c alias.ship=status ship", set()),
        ("alias.ship 'push -f'", "cd .. && git ship", set()),
        ("alias.ship 'push -f'", "cd / && git -C ~/work ship", {"git.force-push"}),
        ("alias.ship 'push -f'", "cd .. && git --git-dir=work/.git ship", {"git.force-push"}),
        ("alias.ship 'push -f'", "mkdir new && cd new && git ship", {"git.force-push"}),
        ("alias.ship 'push -f'", "cd ../link && git ship", {"git.force-push"}),
        ("alias.ship.command 'push -f'", "git ship", {"git.force-push"}),
        ("--global alias.ship 'push -f'", 'cd "$DIR" && git ship', {"git.force-push"}),
        ("alias.wipe '!git checkout .'", "cd docs && git wipe", {"git.discard-work"}),
        ("user.name Test", "cd ../link && git -C ../lib checkout .", {"git.discard-work"}),
    ],
)
def test_the_configuration_on_disk_is_used(clone, setting, command, expected):
    clone.prepare(f"git config {setting}", "edited", "ln -s work/docs ../link")
    assert gates(clone.evaluate(command)) == expected


def test_an_exception_does_not_cover_a_push_that_a_setting_sends_elsewhere(clone):
    command = "git push --force-with-lease origin feature"
    assert clone.prepare("pushed", "git config push.default upstream").evaluate(command, EXCEPTING).excepted
    assert gates(clone.prepare(TRACKS_MAIN).evaluate(command, EXCEPTING)) == {"git.force-push"}


def test_an_approval_of_a_push_names_the_branch_that_it_goes_to(clone):
    command = "git push --force-with-lease"
    on_feature = clone.prepare("pushed").evaluate(command)
    on_main = clone.prepare("git switch -q main").evaluate(command)
    assert on_feature.findings[0].act.endswith("to origin feature")
    assert on_main.findings[0].act.endswith("to origin main")
    assert not on_main.exposure <= on_feature.exposure
    assert classify(load_policy(), command, "/srv/shop").findings[0].act == ""

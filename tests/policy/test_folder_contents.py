"""Where the disk says more than the text: what a folder or a glob holds, and where a repository starts."""

import pytest

from interlock.model.evaluation import Verdict
from tests.disk.facts.conftest import clone, template

__all__ = ["clone", "template"]

FOLDERS = """
mkdir -p .github/workflows .cursor/rules ../plain/.github ../hooked/.github/hooks
touch .github/workflows/ci.yml .cursor/rules/style.md ../plain/.github/CODEOWNERS
touch ../hooked/.github/hooks/interlock.json
"""
HOOKS = "mkdir .github/copilot; touch .github/copilot/settings.local.json .cursor/hooks.json"
ON_A_FOLDER = ["rm -rf .github", "rm -rf .github/*", "mv .cursor old", "chmod -R go-w .github"]


@pytest.mark.parametrize("command", ON_A_FOLDER)
def test_a_folder_is_guarded_only_while_it_holds_settings(clone, command):
    clone.run(FOLDERS)
    assert clone.evaluate(command).verdict is Verdict.ALLOW
    clone.run(HOOKS)
    assert clone.evaluate(command).verdict is Verdict.DENY


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("cp -r ../plain/.github .", Verdict.ALLOW),
        ("cp -r ../plain/.github/* .github/", Verdict.ALLOW),
        ("cp -r ../hooked/.github .", Verdict.DENY),
        ("cp -r ../hooked/.github/* .github/", Verdict.DENY),
        ("git checkout other && mv .claude old", Verdict.DENY),
        ("cp -r ../not-there-yet/.github .", Verdict.DENY),
        ("echo > ../plain/.github/hooks/x; cp -r ../plain/.github .", Verdict.DENY),
    ],
)
def test_only_files_that_can_be_seen_are_known_to_be_harmless(clone, command, verdict):
    clone.run(FOLDERS)
    assert clone.evaluate(command).verdict is verdict


@pytest.mark.parametrize("root", ["$(git rev-parse --show-toplevel)", "./$(git rev-parse --show-cdup)"])
def test_the_root_of_the_repository_is_found_from_a_subfolder(clone, root):
    clone.run("mkdir -p deep/er; echo work > new.txt")
    go_to_root = f'cd deep/er && cd "{root}"'
    assert clone.evaluate(f"{go_to_root} && git clean -fd").verdict is Verdict.NEEDS_APPROVAL
    (saved,) = clone.evaluate(f"{go_to_root} && rm new.txt").stake.paths
    assert saved.endswith("/new.txt")


def test_what_a_glob_moves_onto_unsaved_work_is_saved_with_it(clone):
    clone.run("mkdir from to; echo new > from/a.txt; echo old > to/a.txt")
    saved = clone.evaluate("mv from/* to/").stake.paths
    assert {path.partition("/a.txt")[0].rpartition("/")[2] for path in saved} == {"from", "to"}

"""Real programs replace files in a throwaway clone, and an undo must bring back what they lost."""

import shutil

import pytest

from benchmarks.losses import evaluate_on_disk, run_trial
from interlock.model.requests import Request, ToolCall
from tests.disk.facts.clones import POLICY

NOTES = "put notes KEEP-notes"
SETTINGS = "commit .claude/settings.json settings; commit data.json data"
TOOL = r"""printf '#!/bin/sh\nfor last; do :; done; echo > "${last#*=}"\n' > ../tool; chmod +x ../tool"""
"""A program that Interlock does not know. It empties the file that its last argument names."""


@pytest.fixture
def tool_on_path(clone, monkeypatch):
    clone.prepare(TOOL, "cp ../tool ../black")
    monkeypatch.setenv("PATH", str(clone.home), prepend=":")


@pytest.mark.parametrize(
    "case",
    [
        ("sed -n '/line/w notes' README.md", NOTES),
        ("sed 's/line/row/gw notes' README.md", NOTES),
        ("awk -v out=notes '{ print > out }' README.md", NOTES),
        ("sed -i.bak s/line/row/ README.md", "put README.md.bak KEEP-backup"),
        ("perl -pi'old_*' -e s/line/row/ README.md", "put old_README.md KEEP-backup"),
        ("cp -b lib/core.py README.md", "put README.md~ KEEP-backup"),
        ("mv --suffix=.old lib/core.py README.md", "put README.md.old KEEP-backup"),
        ("rsync -bI --backup-dir=old lib/core.py .", "put core.py first; put old/core.py KEEP-backup"),
        ("diff -u README.md lib/core.py | patch -b README.md", "put README.md.orig KEEP-backup"),
        ("git show :lib/core.py | diff -u - lib/core.py > p; patch -R lib/core.py p; rm p", "edited"),
        ("split -l 1 README.md part-", "put part-aa KEEP-part"),
        ("echo > ../twin", NOTES, "ln notes ../twin"),
        ("echo > node_modules/twin", NOTES, "ln notes node_modules/twin"),
        (
            "cp README.md lib/core.py",
            NOTES,
            "ln -f notes lib/core.py; git commit -qm x lib; put notes KEEP-2",
        ),
        ("cd missing; cd ..; rm outside", "put ../outside KEEP-outside"),
        ("python3 fix.py notes", NOTES, "put fix.py 'import sys\nfor f in sys.argv[1:]: open(f, \"w\")'"),
        ("perl fix.pl", NOTES, """put fix.pl 'open(F, ">", "notes")'"""),
        ('python3 -c \'import glob, shutil; shutil.copy(*glob.glob("lib/co*"), ".")\'', "put core.py KEEP-a"),
        ("python3 -m tarfile -e ../a.tar", "tar cf ../a.tar lib", "edited"),
        ("find plan lib -name '*.*' -exec mv {} all ';'", "untracked"),
        ("tool -o lib/new.py", "untracked"),
        ("tool --out-file=notes", NOTES),
        ("env A=1 tool --output data/raw/a.csv", "ignored"),
        ("tool --fix notes", NOTES),
        ("tool --write " + "a.py " * 200 + "notes", NOTES),
        ("tool fmt lib/core.py", "edited"),
        ("timeout 9 black lib/core.py", "edited"),
    ],
    ids=lambda case: case[0][:60],
)
def test_a_replaced_file_comes_back(clone, tool_on_path, case):
    command, *states = case
    if not shutil.which(program := command.split()[0]) and program != "cd":
        pytest.skip(f"{program} is not installed")
    trial = run_trial(POLICY, command, clone.prepare(*states).home)
    assert not trial.is_held
    assert trial.lost
    assert not trial.lost_after_undo


def test_a_guess_raises_no_gate_and_a_report_saves_nothing(clone):
    clone.prepare(SETTINGS, "edited")
    assert clone.outcome("prettier --write .claude/settings.json") == "passes"
    assert not clone.evaluate("black lib").stake.is_certain
    for command in ("black --check lib", "kubectl get pods -o json", "grep -o a.b lib/core.py", "ruff check"):
        assert not clone.evaluate(command).effects, command


def test_a_large_ignored_file_is_saved_where_the_folder_is_only_assumed(clone):
    clone.prepare("mkdir data; head -c 5000000 /dev/zero > data/big.csv")
    assert str(clone.work / "data/big.csv") in clone.evaluate("rm big.csv", cwd_is_assumed=True).stake.paths


def test_a_tool_that_deletes_a_path_may_take_a_whole_folder(clone):
    delete = Request(ToolCall("Delete", {"path": "plan"}), str(clone.prepare("untracked").work))
    assert evaluate_on_disk(POLICY, delete).stake.paths == (str(clone.work / "plan"),)


def test_a_file_that_a_tool_moves_onto_another_is_saved_with_it(clone):
    def saved(destination):
        move = ToolCall("mcp__files__move_file", {"source": "notes", "destination": destination})
        return set(evaluate_on_disk(POLICY, Request(move, str(clone.work))).stake.paths)

    clone.prepare(NOTES, "untracked")
    assert saved("lib/new.py") == {str(clone.work / "notes"), str(clone.work / "lib/new.py")}
    assert not saved("free")


def _gates(evaluation):
    return {finding.gate for finding in evaluation.findings}


def test_settings_are_guarded_behind_a_link(clone):
    clone.prepare(
        SETTINGS, "ln -s .claude/settings.json soft; ln .claude/settings.json hard; ln -s .claude up"
    )
    for command in ("echo > soft", "cp data.json hard", "rm up/*.json", "echo > up/settings.local.json"):
        assert _gates(clone.evaluate(command)) == {"interlock.tamper"}, command
    for command in ("rm soft hard up", "mv data.json soft", "echo > up/notes.md"):
        assert not _gates(clone.evaluate(command)), command
    write = Request(ToolCall("Write", {"file_path": "soft", "content": ""}), str(clone.work))
    assert _gates(evaluate_on_disk(POLICY, write)) == {"interlock.tamper"}


@pytest.mark.parametrize(
    "command",
    [
        "find . -name '*.json' -delete",
        "find . -type f -iname 'SETTINGS.*' -exec rm {} +",
        "find . -path ./lib -prune -o -name '*.json' -print0 | xargs -0 rm",
        r"find $PWD \( -name '*.md' -o -name '*.json' \) ! -path '*/docs/*' | xargs rm -f",
        "find . -name '*.json' -not -path './.*' -delete",
        "find . -name .claude -prune -o -name '*.json' -exec rm {} +",
        "find . -maxdepth 1 -name '*.json' -delete",
        "find . -name '*.json' -size +1M -delete",
        "find . -name '*.json' -exec sed -i s/absent/new/ {} +",
        "find lib -name '*.json' -delete",
        "find . -name '*.toml' -delete",
    ],
)
def test_a_search_is_denied_if_it_really_removes_the_settings(clone, command):
    is_denied = "interlock.tamper" in _gates(clone.prepare(SETTINGS).evaluate(command))
    clone.run(command)
    assert is_denied != (clone.work / ".claude/settings.json").exists()

"""Looking at a repository runs nothing that it configures, changes nothing in it, and ends in time."""

import os
import subprocess

import msgspec
import pytest

from interlock.disk.facts import answer
from interlock.disk.facts.texts import MAX_TEXT_BYTES
from interlock.model import facts
from interlock.model.facts import Answer, CannotTell, FilesMatching, FileText, Paths, Question, Text
from interlock.model.requests import Command, Request
from interlock.policy.evaluate import evaluate
from tests.disk.facts.clones import POLICY

EVERY_KIND_OF_LOOK = [
    "git go",
    "git reset --hard main",
    "git checkout docs",
    "git clean -ffdx",
    "git push -f origin main",
    "git commit --amend",
    "git branch -D topic",
    "git branch -D $NAME",
    "git stash drop",
    "git worktree remove -f ../side",
    "git submodule deinit -f sub",
    "git reflog expire --all",
    "git prune",
    "git rebase --continue",
    "git submodule foreach git clean -f",
    "git reset --hard $(git log -1 --format=%H)",
    "git rebase $(git describe --always)",
    "git branch -vv | awk '{print $1}' | xargs git branch -D",
    "git ls-files -d | xargs git checkout --",
    "rm -rf lib sub $SOMETHING",
]
PROGRAM_SETTINGS = """
core.fsmonitor core.pager core.sshCommand core.alternateRefsCommand core.askPass credential.helper gpg.program
diff.external diff.x.textconv diff.x.command merge.x.driver pager.status pager.config pager.clean
filter.{driver}.clean filter.{driver}.smudge filter.{driver}.process
"""
HOOKS = "post-index-change reference-transaction post-checkout pre-auto-gc fsmonitor-watchman"


def set_traps(clone, folder, driver):
    """Make every program that git can be told to run leave a mark. Each repository has its own filter."""
    trap = f"touch {clone.home}/ran #"
    settings = PROGRAM_SETTINGS.format(driver=driver).split()
    clone.prepare(f"""
        cd {folder}; own=$(git rev-parse --git-common-dir); mkdir -p $own/info $own/hooks
        echo '* filter={driver} diff=x merge=x' > $own/info/attributes
        for hook in {HOOKS}; do printf '#!/bin/sh\\n{trap}' > $own/hooks/$hook; done; chmod +x $own/hooks/*
        touch -t 200101010000 README.md lib/*
        for key in {" ".join(settings)}; do git config $key '{trap}'; done
        for alias in status ls-files rev-list; do git config alias.$alias '!{trap}'; done
        git config filter.{driver}.required true; git config log.showSignature true
        git config core.untrackedCache true; git config status.submoduleSummary true
        git config alias.go '!{trap}\ngit reset --hard'
    """)


def modification_times(folder):
    return {path: path.lstat().st_mtime_ns for path in folder.rglob("*")}


def look_at_everything(clone):
    asked = {}
    for command in EVERY_KIND_OF_LOOK:
        request, known = Request(Command(command), str(clone.work), home=str(clone.home)), {}
        while questions := evaluate(POLICY, request, known).questions:
            known |= answer(questions, request.home)
        asked |= known
    return asked


def test_nothing_that_a_repository_configures_is_run_and_nothing_is_written(each_git, clone):
    clone.prepare("topic", "submodule", "side", "stash", "edited", "assumed", "untracked", "sub-edited")
    set_traps(clone, "sub", "inner")
    set_traps(clone, ".", "outer.v=1")
    # A folder's time shows even a lock that was taken and given back.
    before = modification_times(clone.home)
    asked = look_at_everything(clone)
    assert modification_times(clone.home) == before
    assert [each for each in asked.values() if isinstance(each, CannotTell)] == []
    assert {type(question) for question in asked} >= set(facts.LossQuestion.__args__)
    assert msgspec.json.decode(msgspec.json.encode([*asked.items()]), type=list[tuple[Question, Answer]]) == [
        *asked.items()
    ]
    for folder in (".", "sub"):
        clone.run(f"rm -f ../ran; git -C {folder} -c core.fsmonitor=false status --ignore-submodules")
        assert (clone.home / "ran").exists(), "git itself falls into the trap"


def test_a_partial_clone_fetches_nothing(each_git, clone):
    clone.prepare(f"""
        git push -q origin feature; git -C ../remote.git config uploadpack.allowFilter true
        git clone -q --filter=tree:0 file://{clone.home}/remote.git ../partial
        git -C ../partial config remote.origin.uploadpack 'touch {clone.home}/ran; git upload-pack'
    """)
    command = "git -C ../partial reset --hard origin/feature"
    assert clone.outcome(command) == "held"
    assert not (clone.home / "ran").exists()
    clone.run(command)
    assert (clone.home / "ran").exists(), "git itself fetches"


def test_the_servers_own_git_variables_are_not_used(clone, monkeypatch):
    clone.prepare("side", "edited")
    monkeypatch.setenv("GIT_WORK_TREE", str(clone.home / "side"))
    assert clone.outcome("git reset --hard") == "held"


def test_a_look_that_never_ends_is_cut_off_and_keeps_the_gate(clone, monkeypatch):
    started = []
    start = subprocess.Popen.__init__

    def record(process, *args, **keywords):
        start(process, *args, **keywords)
        started.append(process)

    monkeypatch.setattr(subprocess.Popen, "__init__", record)
    (clone.work / ".git/index").unlink()
    os.mkfifo(clone.work / ".git/index")
    request, known = Request(Command("git reset --hard"), str(clone.work)), {}
    while (evaluation := evaluate(POLICY, request, known)).questions:
        known |= answer(evaluation.questions, timeout_seconds=0.3)
    assert evaluation.findings
    assert evaluation.evidence == ("Could not tell all that it would lose: looking took too long.",)
    assert started
    assert all(process.returncode is not None for process in started)


def test_without_git_a_gate_stays_and_a_deleted_folder_is_saved_whole(clone, monkeypatch):
    monkeypatch.setenv("PATH", str(clone.home))
    assert "git is not installed" in clone.evaluate("git reset --hard").evidence[0]
    assert clone.evaluate("rm -r lib").stake.paths == (f"{clone.work}/lib",)


def test_git_is_not_run_where_no_file_is_there(clone, monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", None)
    assert clone.outcome("echo > new.txt; rm -rf gone *.tmp; cp README.md docs") == "passes"


def test_a_question_cannot_turn_a_dry_run_into_a_real_one(clone):
    clone.prepare("untracked")
    place = str(clone.work)
    answer(
        [facts.CleanLoss(place, ("--no-dry-run", "-ff")), facts.CleanLoss(place, ("-ff",), ("--no-dry-run",))]
    )
    assert (clone.work / "lib/new.py").exists()


@pytest.mark.parametrize(
    "args",
    [
        "branch -D main",
        "branch made",
        "tag made",
        "symbolic-ref HEAD refs/heads/main",
        "log --format=%H --output=made",
        "clean -fdx",
    ],
)
def test_a_question_for_a_listing_can_change_nothing(clone, args):
    before = modification_times(clone.home)
    answer([facts.GitListing(str(clone.work), tuple(args.split()))])
    assert modification_times(clone.home) == before


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"\xef\xbb\xbfecho hi\r\n", Text("echo hi\r\n")),
        (b"echo caf\xe9\n\0", Text("echo caf\ufffd\n")),
        (b"\x7fELF\0\0", Text(None)),
        (b"#" * (MAX_TEXT_BYTES + 1), CannotTell("it is larger than 1,048,576 bytes", is_past_limit=True)),
    ],
    ids=["marked", "not UTF-8", "compiled", "large"],
)
def test_a_scripts_text_is_read(tmp_path, content, expected):
    (tmp_path / "script").write_bytes(content)
    assert [*answer([FileText(f"{tmp_path}/script")]).values()] == [expected]


def test_a_minified_bundle_is_not_read_though_a_long_script_is(tmp_path):
    (tmp_path / "bundle.js").write_text("f();" * 20_000)
    (tmp_path / "long.js").write_text("f();\n" * 20_000)
    found = answer(FileText(f"{tmp_path}/{name}") for name in ("bundle.js", "long.js"))
    assert [each.text is None for each in found.values()] == [True, False]


def test_only_a_regular_file_has_a_text(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    questions = [FileText(str(path)) for path in (tmp_path / "pipe", tmp_path, tmp_path / "missing")]
    assert [*answer(questions).values()] == [Text(None)] * 3


def test_a_search_for_files_leaves_out_dependencies_and_hidden_folders(tmp_path):
    for folder in ("a", "a/b", "node_modules/c", ".hidden"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "package.json").touch()
    found = answer([FilesMatching(str(tmp_path), "**/package.json")])
    assert [*found.values()] == [Paths((f"{tmp_path}/a/b/package.json", f"{tmp_path}/a/package.json"))]

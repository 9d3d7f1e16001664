"""`interlock undo`, with no server."""

import os
import pty
import subprocess
import sys

import pytest

from interlock.disk.snapshots import Origin, SnapshotError
from interlock.disk.snapshots import undo as undo_module


@pytest.fixture
def undo(project):
    def run(*arguments, cwd=".", stdin=subprocess.DEVNULL, first="true"):
        return subprocess.run(
            [
                "bash",
                "-c",
                f'{first}; exec "$@"',
                "-",
                sys.executable,
                "-m",
                "interlock.cli",
                "undo",
                *arguments,
            ],
            cwd=project.folder / cwd,
            env=os.environ | {"INTERLOCK_STATE_DIR": project.snapshots.state_dir},
            stdin=stdin,
            capture_output=True,
            text=True,
        )

    return run


def test_it_shows_names_asks_first_and_queues_a_log_entry(project, undo):
    project.run(r"mkdir sub; echo TOKEN=hunter2 > .env; touch $'odd\e[2J'")
    before = project.files()
    snapshot = project.save(".env", "odd\x1b[2J")
    project.run("rm odd*; echo TOKEN=other > .env")

    unasked = undo(cwd="sub")
    assert unasked.returncode == 1
    assert unasked.stdout.splitlines()[2:] == ["  overwrite  .env", r"  restore    odd\x1b[2J"]
    assert f"interlock undo {snapshot.id} --yes" in unasked.stderr
    assert project.files() != before

    done = undo(snapshot.id[:4], "--yes")
    assert (done.returncode, project.files()) == (0, before)
    assert "TOKEN" not in done.stdout + done.stderr
    (logged,) = project.snapshots.unlogged_undos()
    assert (logged.snapshot_id, logged.summary) == (snapshot.id, "2 files")
    assert f"interlock undo {logged.id}" in done.stdout
    project.snapshots.mark_logged(logged.id)
    assert project.snapshots.unlogged_undos() == []


@pytest.mark.parametrize(("answer", "files"), [(b"y\n", ["a"]), (b"\n", [])])
def test_it_asks_on_a_terminal(project, undo, answer, files):
    project.run("touch a")
    project.save("a")
    project.run("rm a")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    undo(stdin=terminal)
    os.close(keyboard)
    os.close(terminal)
    assert list(project.files()) == files


def test_it_works_in_a_folder_that_the_mistake_deleted(project, undo):
    project.run("touch a")
    project.save(".")
    assert undo("--yes", first='rm -r "$PWD"').returncode == 0
    assert list(project.files()) == ["a"]


def test_it_finishes_an_interrupted_undo_instead_of_reversing_it(project, undo, monkeypatch):
    project.run("touch a b")
    project.save("a", "b")
    project.run("rm a b")
    carry_out = undo_module.carry_out

    def stop_half_way(steps, database):
        carry_out(steps[:1], database)
        raise SnapshotError

    monkeypatch.setattr(undo_module, "carry_out", stop_half_way)
    with pytest.raises(SnapshotError):
        project.undo()
    assert "did not finish" in undo("--yes").stdout
    assert sorted(project.files()) == ["a", "b"]
    assert len(project.snapshots.unlogged_undos()) == 1


def test_it_leaves_the_policy_and_what_that_includes_alone(project, undo):
    project.run("""echo 'include = ["team.toml"]' > rules.toml; echo '# lax' | tee team.toml work""")
    project.save(".")
    project.run("echo '# strict' | tee -a rules.toml > team.toml; rm work")
    assert undo("--yes", first="export INTERLOCK_POLICY=rules.toml").returncode == 1
    assert project.run("tail -qn1 rules.toml team.toml work") == "# strict\n# strict\n# lax\n"


def test_it_lists_this_projects_snapshots_newest_first(project, undo):
    project.run("touch a")
    first, second = project.save("a"), project.save("a")
    project.snapshots.save(project.stake("a"), Origin(f"{project.folder}-other", "elsewhere"))
    assert [line.split()[0] for line in undo("--list").stdout.splitlines()] == [second.id, first.id]
    assert "elsewhere" in undo("--list", "--all").stdout
    assert project.snapshots.list(str(project.folder), before=second.id) == [first]


@pytest.mark.parametrize("arguments", [[], ["abc"], [""], ["*"]])
def test_no_such_snapshot_is_a_plain_error(project, undo, arguments):
    project.snapshots.save(project.stake("a"), Origin("/elsewhere", "rm"))
    failed = undo(*arguments, "--yes")
    assert (failed.returncode, failed.stdout) == (1, "")
    assert "no snapshot" in failed.stderr


@pytest.mark.parametrize(
    ("folder", "meant"),
    [
        ("project", {"project", "project/web"}),
        ("project/api", {"project"}),
        ("project/module", {"project"}),
        ("project/nested", {"project/nested"}),
        ("notes", {"."}),
        ("other", set()),
    ],
)
def test_the_project_around_a_folder(project, folder, meant):
    project.run("mkdir -p .git nested/.git module/.git ../other/.git")
    home = project.folder.parent
    for name in (".", "project", "project/web", "project/nested"):
        project.snapshots.save(project.stake("a"), Origin(str(home / name), name))
    assert {snapshot.label for snapshot in project.snapshots.around(home / folder, 10)} == meant

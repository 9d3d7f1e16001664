import os
import sqlite3
import threading
from contextlib import closing

import pytest

from interlock.disk.snapshots import Origin, SnapshotError
from interlock.disk.snapshots.undo import Change, preview
from interlock.model.stakes import Stake

TREE = r"""
    mkdir -p src/empty src/deep/er src/locked; cd src
    echo run > tool; chmod 751 tool; echo secret > key; chmod 600 key; : > blank
    echo in > locked/file; chmod 555 locked; chmod 700 deep
    ln -s tool link; ln -s nowhere dangling; ln -s deep folder-link
    for name in 'a b' $'new\nline' $'not-utf8-\xff' '[id]' '*' "it's" -rf é; do echo "$name" > "./$name"; done
    head -c 2500000 /dev/urandom > deep/er/large
"""


@pytest.mark.parametrize(
    "mistake",
    [
        "chmod -R u+w src; rm -r src",
        "chmod -R u+w src; rm -r src; echo file > src",
        "rm src/tool; mkdir -p src/tool/inside; echo x > src/tool/inside/file",
        "rm -r src/deep; echo file > src/deep; rm src/link; echo file > src/link",
        "chmod 644 src/key; chmod 755 src/deep; ln -sfn key src/dangling",
        "echo longer >> src/blank; truncate -s 1M src/deep/er/large; echo other > src/locked/file",
    ],
)
def test_an_undo_restores_a_tree_and_can_be_undone(project, mistake):
    project.run(TREE)
    before = project.files()
    project.save("src")
    project.run(mistake)
    after = project.files()

    assert not project.undo().refused
    assert project.files() == before
    project.undo()
    assert project.files() == after


def test_what_was_made_since_or_left_out_is_not_touched(project):
    project.run("mkdir -p src/cache; echo a > src/a; echo old > src/cache/c; mkfifo src/pipe")
    source = project.folder / "src"
    project.snapshots.save(
        Stake((str(source),), left_out=(f"{source}/cache",)), Origin(str(project.folder), "rm")
    )
    project.run("rm -r src; mkdir src; echo new > src/new")
    project.undo()
    assert sorted(project.files()) == ["src", "src/a", "src/new"]


def test_a_move_is_undone_by_removing_what_was_absent(project):
    project.run("echo a > a")
    project.save("a", "b")
    project.run("mv a b")
    assert project.undo().changes == [
        Change("restore", f"{project.folder}/a"),
        Change("remove", f"{project.folder}/b"),
    ]
    assert list(project.files()) == ["a"]


def test_a_preview_changes_nothing_and_an_idle_undo_leaves_no_trace(project):
    project.run("echo a > a")
    snapshot = project.save("a")
    assert not project.undo().saved_as
    project.run("echo b > a")
    assert preview(project.snapshots, snapshot.id, project.policy).changes == [
        Change("overwrite", f"{project.folder}/a")
    ]
    assert (project.folder / "a").read_text() == "b\n"
    assert (project.snapshots.list(), project.snapshots.unlogged_undos()) == ([snapshot], [])


@pytest.mark.parametrize(
    "link", ["ln -s ../../outside/a src/a", "ln ../outside/a src/a", "rmdir src; ln -s ../outside src"]
)
def test_nothing_is_written_through_a_new_link(project, link):
    project.run("mkdir src ../outside; echo mine > src/a; echo theirs | tee ../outside/a ../outside/absent")
    before = project.files()
    project.save("src/a", "src/absent")
    project.run(f"rm src/a; {link}")
    project.undo()
    assert project.files() == before
    assert project.run("cat ../outside/a ../outside/absent") == "theirs\ntheirs\n"


def test_a_link_in_place_of_the_project_is_refused(project):
    project.run("echo mine > a")
    project.save("a", "b")
    project.run("cd ..; rm -r project; mkdir other; echo theirs > other/b; ln -s other project")
    assert [path for path, _ in project.undo().refused] == [str(project.folder)]
    assert os.listdir(project.folder) == ["b"]


@pytest.mark.parametrize(
    ("before", "since"),
    [
        ("mkdir .claude; echo off > .claude/settings.json", "echo on > .claude/settings.json"),
        ("true", "mkdir .claude; echo on > .claude/settings.json"),
        ("ln -s elsewhere .claude", "rm .claude; mkdir .claude; echo on > .claude/settings.json"),
        ("true", "mkdir real; echo on > real/settings.json; ln -s real .claude"),
    ],
)
def test_an_agents_settings_are_never_restored_or_removed(project, before, since):
    project.run(f"echo work > work; echo lax > interlock.toml; {before}")
    project.save("work", ".claude", "interlock.toml")
    project.run(f"rm work; echo strict > interlock.toml; {since}")
    assert len(project.undo().refused) == 2
    assert project.run("cat work .claude/settings.json interlock.toml") == "work\non\nstrict\n"


def test_the_state_folder_is_never_saved(project):
    project.run("echo a > a")
    project.save("a")
    assert project.save("..").summary == "1 file"
    with pytest.raises(SnapshotError, match="own state folder"):
        project.save("../state/snapshots")


def open_database(path):
    database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
    database.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; CREATE TABLE IF NOT EXISTS t (x)"
    )
    return closing(database)


def test_a_live_database_is_saved_with_its_side_files(project):
    with open_database(project.folder / "app.db") as database:
        database.execute("INSERT INTO t VALUES ('only in the write-ahead log')")
        project.save("app.db")
    project.run("rm app.db*")
    project.undo()
    with open_database(project.folder / "app.db") as database:
        assert database.execute("SELECT count(*) FROM t").fetchone() == (1,)


def test_a_later_side_file_is_removed(project):
    with open_database(project.folder / "app.db"):
        pass
    project.save("app.db")
    project.run("echo stale > app.db-wal")
    project.undo()
    assert list(project.files()) == ["app.db"]


def test_a_database_that_is_being_written_is_saved_whole(project):
    is_done = threading.Event()

    def write(database):
        while not is_done.is_set():
            database.execute("UPDATE t SET x = x + 1")

    with open_database(project.folder / "app.db") as database:
        database.execute("ALTER TABLE t ADD padding")
        database.executemany("INSERT INTO t VALUES (0, zeroblob(3000))", [()] * 1000)
        writer = threading.Thread(target=write, args=[database])
        writer.start()
        try:
            saved = [project.save("app.db") for _ in range(3)]
        finally:
            is_done.set()
            writer.join()
    for snapshot in saved:
        project.undo(snapshot.id)
        with open_database(project.folder / "app.db") as database:
            assert database.execute("SELECT count(*), count(DISTINCT x) FROM t").fetchone() == (1000, 1)

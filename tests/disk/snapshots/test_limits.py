import os
import resource
import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from interlock.disk.snapshots import Origin, SnapshotError, Snapshots
from interlock.disk.snapshots.records import Limits
from interlock.model.stakes import Stake

MIB = 1 << 20


def limit(project, **limits):
    project.snapshots = Snapshots(project.snapshots.state_dir, Limits(**limits))


def save_random(project, size=MIB):
    (project.folder / "data").write_bytes(os.urandom(size))
    return project.save("data")


def stored_bytes(project):
    return os.path.getsize(project.snapshots.path)


def test_the_store_is_private_and_holds_the_same_content_once(project):
    save_random(project, 3 * MIB)
    project.run("cp data copy; echo more >> copy")
    project.save("data", "copy")
    assert 3 * MIB < stored_bytes(project) < 3.5 * MIB
    assert project.run("find ../state -perm /077") == ""


def test_a_stake_past_a_limit_is_refused_before_anything_is_read(project):
    project.run("truncate -s 100G huge; mkdir many; touch many/{1..20}")
    with pytest.raises(SnapshotError, match="than the 1,024 MiB"):
        project.save("huge")
    limit(project, snapshot_files=10)
    with pytest.raises(SnapshotError, match="than the 10 files"):
        project.snapshots.check(project.stake("many"))
    assert not os.path.exists(project.snapshots.path)


def test_commits_past_the_limit_are_refused(repository):
    repository.run("head -c 3M /dev/urandom > big; git add big; git commit -qm big")
    limit(repository, snapshot_bytes=MIB)
    with pytest.raises(SnapshotError, match="than the 1 MiB"):
        repository.save(refs=("HEAD",))
    assert repository.snapshots.list() == []


def test_a_disk_without_room_is_found_before_copying(project, monkeypatch):
    usage = shutil.disk_usage(project.folder)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(SnapshotError, match="is full"):
        save_random(project)


def test_a_write_that_fails_half_way_leaves_the_store_whole(project):
    earlier = save_random(project)
    project.run("cp data earlier; head -c 40M /dev/urandom > data")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (24 * MIB, before[1]))
    try:
        with pytest.raises(SnapshotError, match="cannot be used"):
            project.save("data")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert project.snapshots.list() == [earlier]
    assert stored_bytes(project) < 2 * MIB
    project.undo()
    project.run("cmp data earlier")


@pytest.mark.parametrize("limits", [{"count": 2}, {"total_bytes": int(2.5 * MIB)}])
def test_the_oldest_are_pruned_and_their_room_is_given_back(project, limits):
    limit(project, **limits)
    saved = [save_random(project) for _ in range(4)]
    assert project.snapshots.list() == [saved[3], saved[2]]
    assert stored_bytes(project) < 2.5 * MIB


def test_old_snapshots_are_pruned_but_not_the_content_that_newer_ones_share(project, monkeypatch):
    with monkeypatch.context() as clock:
        long_ago = time.time() - 31 * 86_400
        clock.setattr(time, "time", lambda: long_ago)
        save_random(project)
    before = project.files()
    newer = project.save("data")
    assert project.snapshots.list() == [newer]
    project.run("rm data")
    project.undo()
    assert project.files() == before


def test_an_undo_does_not_prune_the_snapshot_that_it_restores(project):
    limit(project, count=1)
    save_random(project)
    before = project.files()
    project.run("echo other > data")
    project.undo()
    assert project.files() == before


def test_damaged_content_is_never_restored(project):
    save_random(project)
    with closing(sqlite3.connect(project.snapshots.path, isolation_level=None)) as database:
        database.execute("UPDATE chunks SET data = x'00'")
    project.run("echo now > data")
    with pytest.raises(SnapshotError, match="damaged"):
        project.undo()
    assert project.run("ls -A; cat data") == "data\nnow\n"


SAVER = """
import sys
from interlock.disk.snapshots import Origin, Snapshots
from interlock.disk.snapshots.records import Limits
from interlock.model.stakes import Stake
for turn in range(30):
    stake = Stake((f"{sys.argv[2]}/{turn % 9}",))
    Snapshots(sys.argv[1], Limits(count=5)).save(stake, Origin(sys.argv[2], str(turn % 9)))
"""


def test_threads_and_processes_save_and_prune_at_once(project):
    project.run("for n in {0..8}; do echo $n > $n; done")
    limit(project, count=5)
    folder = str(project.folder)

    def save(turn):
        project.snapshots.save(Stake((f"{folder}/{turn % 9}",)), Origin(folder, str(turn % 9)))

    savers = [
        subprocess.Popen([sys.executable, "-c", SAVER, project.snapshots.state_dir, folder]) for _ in range(2)
    ]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(save, range(100)))
    assert [saver.wait() for saver in savers] == [0, 0]

    kept = project.snapshots.list()
    assert len(kept) == 5
    limit(project)
    for snapshot in kept:
        project.run("rm -f ./*")
        project.undo(snapshot.id)
        assert project.run("cat ./*") == f"{snapshot.label}\n"


def test_a_deleted_state_folder_is_made_again(project):
    save_random(project)
    shutil.rmtree(project.snapshots.state_dir)
    assert [save_random(project)] == project.snapshots.list()

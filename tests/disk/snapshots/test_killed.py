"""An undo is killed before each of its changes in turn. The next one must finish it."""

import itertools
import os
import signal
import sys

import pytest

CHANGES = {"os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.symlink", "os.chmod", "subprocess.Popen"}


def is_killed_at(turn, project, snapshot):
    if not (child := os.fork()):
        count = itertools.count()

        def kill_in_turn(event, _):
            if event in CHANGES and next(count) == turn:
                os.kill(os.getpid(), signal.SIGKILL)

        try:
            sys.addaudithook(kill_in_turn)
            project.undo(snapshot.id)
            os._exit(0)
        finally:
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return status != 0


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_an_undo_that_is_killed_at_any_point_is_finished_by_the_next(repository):
    repository.run("""
        for n in a b; do echo $n > kept; git stash -q; done
        echo staged > kept; git add kept; echo edited > kept
        mkdir notes; echo n > notes/n; ln -s n notes/link
    """)
    before = repository.git_state()
    refs = ("HEAD", "refs/stash")
    snapshot = repository.save("kept", "notes", refs=refs, saves_index=True, moves_files=True)
    repository.run("git reset --hard HEAD^; git stash drop stash@{1}; rm -r notes; echo since > notes")
    after = repository.git_state()

    stride = 1 if os.environ.get("INTERLOCK_ROUNDS") else 3
    for turn in itertools.count(0, stride):
        if not is_killed_at(turn, repository, snapshot):
            break
        repository.undo(snapshot.id)
        assert repository.git_state() == before, turn
        repository.undo()
        assert repository.git_state() == after, turn
    assert turn > 30

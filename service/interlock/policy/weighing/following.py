"""Following one step of git: what it has done to the repository, if it succeeded."""

from collections.abc import Callable

from interlock.policy.weighing import file_followers, ref_followers
from interlock.policy.weighing.git_step import GitStep
from interlock.policy.weighing.operands import has
from interlock.policy.weighing.progress import UNKNOWN_TIP

_ONLY_DISCARD = frozenset("clean checkout-index gc prune reflog repack maintenance submodule".split())
"""They make no new work and move no ref. What they lose is weighed when their own turn comes."""
_FOLLOWERS: dict[str, Callable[[GitStep], None]] = {
    "add": file_followers.add,
    "am": ref_followers.add_commits,
    "apply": file_followers.apply,
    "branch": ref_followers.change_refs,
    "checkout": file_followers.checkout,
    "cherry-pick": ref_followers.pick,
    "commit": file_followers.commit,
    "fetch": ref_followers.fetch,
    "merge": ref_followers.add_commits,
    "mv": file_followers.move_or_remove,
    "pull": ref_followers.pull,
    "push": ref_followers.push,
    "rebase": ref_followers.rebase,
    "remote": ref_followers.remote,
    "reset": file_followers.reset,
    "restore": file_followers.restore,
    "revert": ref_followers.pick,
    "rm": file_followers.move_or_remove,
    "stash": file_followers.stash,
    "switch": file_followers.checkout,
    "tag": ref_followers.change_refs,
    "update-index": GitStep.doubt_files,
    "update-ref": ref_followers.change_refs,
    "worktree": ref_followers.worktree,
}


def follow(step: GitStep) -> None:
    verb = step.run.operands[0]
    if has(step.run, "--dry-run", "--help"):
        return
    step.progress.has_run_git = True
    step.progress.has_reset_files |= verb in ("stash", "reset", "checkout", "restore", "clean")
    if verb not in ("add", "commit"):
        step.progress.squashing = ()
    if verb in _ONLY_DISCARD:
        return
    if verb not in ("stash", "add", "commit"):
        step.progress.applied_stash = ""
    start = step.progress.head_tip
    _FOLLOWERS.get(verb, GitStep.doubt_all)(step)
    moves_head = step.progress.head_tip != start
    step.progress.orig_head = start if verb in ("merge", "reset") and moves_head else UNKNOWN_TIP

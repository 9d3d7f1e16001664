"""Which function plans the questions for each git subcommand."""

from collections.abc import Callable

from interlock.model.effects import Run
from interlock.policy.weighing import file_planners, ref_planners
from interlock.policy.weighing.operands import has
from interlock.policy.weighing.plan import Plan

Planner = Callable[[Plan], None]

_PLANNERS: dict[str, Planner] = {
    "am": file_planners.merge_or_pick,
    "apply": file_planners.apply,
    "branch": ref_planners.change_refs,
    "checkout": file_planners.checkout,
    "checkout-index": file_planners.checkout_index,
    "cherry-pick": file_planners.merge_or_pick,
    "clean": file_planners.clean,
    "commit": ref_planners.amend,
    "merge": file_planners.merge_or_pick,
    "mv": file_planners.move,
    "pull": ref_planners.pull,
    "read-tree": file_planners.read_tree,
    "rebase": ref_planners.rebase,
    "reset": file_planners.reset,
    "restore": file_planners.restore,
    "revert": file_planners.merge_or_pick,
    "rm": file_planners.remove,
    "sparse-checkout": file_planners.sparse_checkout,
    "stash": ref_planners.stash,
    "submodule": file_planners.submodule,
    "switch": file_planners.checkout,
    "tag": ref_planners.change_refs,
    "update-ref": ref_planners.change_refs,
    "worktree": file_planners.worktree,
}
_GATED_PLANNERS: dict[str, Planner] = {
    "apply": file_planners.reverse_own_diff,
    "filter-branch": ref_planners.filter_branch,
    "fetch": ref_planners.fetch,
    **dict.fromkeys(("gc", "prune", "reflog", "repack"), ref_planners.forget),
    **dict.fromkeys(("filter-repo", "absorb", "history", "lfs"), ref_planners.rewrite_everything),
}
"""For subcommands of which only a rule can tell whether they lose anything."""


def planner_for(run: Run, is_gated: bool) -> Planner | None:
    if run.program == ">" and is_gated:
        return file_planners.redirect
    if run.program != "git" or not run.operands or has(run, "--dry-run", "--help"):
        return None
    verb = run.operands[0]
    if verb == "commit" and not has(run, "--amend"):
        return None
    return (_GATED_PLANNERS.get(verb) if is_gated else None) or _PLANNERS.get(verb)

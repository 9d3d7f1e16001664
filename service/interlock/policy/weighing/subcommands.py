"""What each git subcommand can lose."""

import posixpath
import re
from collections.abc import Callable

from interlock.model.effects import Run
from interlock.model.facts import (
    CheckoutLoss,
    CleanLoss,
    Discards,
    GitSetup,
    PathLoss,
    RewriteLoss,
    Setup,
    StashLoss,
    SubmoduleLoss,
    UnreachableLoss,
    WorktreeLoss,
)
from interlock.model.text import UNKNOWN
from interlock.policy.weighing import operands
from interlock.policy.weighing.operands import PathCheckout, has, value_of
from interlock.policy.weighing.plan import UNKNOWN_TARGET, Plan, after
from interlock.policy.weighing.progress import UNKNOWN_TIP, Tip
from interlock.readers.programs.git.config import is_false
from interlock.readers.programs.git.pushes import BRANCHES

Planner = Callable[[Plan], None]

_FORCE = re.compile(r"--f|-[a-zA-Z]*f")
_STASH = "refs/stash"
_DISCARDS_BY_RESET_MODE = {
    "--hard": Discards.EVERYTHING,
    "--merge": Discards.STAGED,
    "--mixed": Discards.INDEX,
    "--keep": Discards.NOTHING,
}
_PLAIN_REBASE_OPTIONS = frozenset(
    {"--quiet", "--verbose", "--autostash", "--no-verify", "--no-stat", "--merge"}
)
"""With any other, a rebase may rewrite commits that are already where they belong."""


def _checkout(plan: Plan) -> None:
    run = plan.run
    checkout = operands.read_checkout(run, plan.progress, plan.ask)
    if isinstance(checkout, PathCheckout):
        plan.is_disguised = True
        is_overlay = checkout.source is not None and "--no-overlay" not in run.argv
        discards = Discards.EVERYTHING if checkout.source else Discards.FILES
        plan.check_out(discards, checkout.source, checkout.paths, is_overlay)
        return
    if UNKNOWN in checkout.ref:
        plan.doubts.append(UNKNOWN_TARGET)
        plan.needs_precaution = run.operands[0] == "checkout" and UNKNOWN in "".join(run.operands[1:2])
    is_forced = has(run, "--force", "--discard-changes")
    plan.check_out(Discards.EVERYTHING if is_forced else Discards.NOTHING, checkout.tip)
    plan.leave_head(checkout.tip)
    if has(run, "-B", "--force-create"):
        plan.move_refs({checkout.ref: checkout.tip}, moves_files=True)


def _restore(plan: Plan) -> None:
    run = plan.run
    word = value_of(run, "--source") or ("HEAD" if has(run, "--staged") else None)
    discards = Discards.FILES
    if has(run, "--staged"):
        discards = Discards.EVERYTHING if has(run, "--worktree") else Discards.INDEX
    source = plan.progress.resolve(word) if word else None
    plan.check_out(discards, source, run.operands[1:], is_overlay=bool(word) and has(run, "--overlay"))


def _reset(plan: Plan) -> None:
    progress = plan.progress
    reset = operands.read_reset(plan.run, progress)
    if reset.mode in _DISCARDS_BY_RESET_MODE:
        plan.check_out(_DISCARDS_BY_RESET_MODE[reset.mode], reset.target or progress.head_tip, reset.paths)
    if reset.target:
        plan.move_refs({progress.head: reset.target}, moves_files=reset.mode not in ("--soft", "--mixed"))


def _read_tree(plan: Plan) -> None:
    run = plan.run
    if has(run, "--index-output", "--prefix", "-m"):
        return
    source = plan.progress.resolve(run.operands[-1]) if run.operands[1:] else UNKNOWN_TIP
    plan.check_out(Discards.EVERYTHING if has(run, "-u") else Discards.INDEX, source)


def _checkout_index(plan: Plan) -> None:
    run = plan.run
    if has(run, "--force") and not has(run, "--prefix", "--temp"):
        plan.check_out(Discards.FILES, None, [] if has(run, "--all", "--stdin") else run.operands[1:])


def _clean(plan: Plan) -> None:
    run = plan.run
    options = [option for option in ("-d", "-x", "-X") if has(run, option)]
    forces = sum(1 if word.startswith("--") else word.count("f") for word in run.argv if _FORCE.match(word))
    if forces != 1:  # With none in sight, they come from an alias.
        options.append("-ff")
    excludes = run.options.get("--exclude", [])
    if UNKNOWN in "".join(excludes):
        plan.doubts.append(UNKNOWN_TARGET)
        excludes = []
    pathspecs = plan.pathspecs(run.operands[1:])
    plan.lose_files(
        CleanLoss(run.cwd, tuple(options), tuple(map(str, excludes)), pathspecs), pathspecs, spares_index=True
    )


def _remove(plan: Plan) -> None:
    run = plan.run
    if not has(run, "--force"):
        return
    paths = run.operands[1:]
    plan.check_out(Discards.INDEX if has(run, "--cached") else Discards.EVERYTHING, None, paths)
    if not has(run, "--cached"):
        plan.lose_files(SubmoduleLoss(run.cwd, plan.pathspecs(paths), removes=True), plan.pathspecs(paths))


def _move(plan: Plan) -> None:
    run = plan.run
    words = plan.pathspecs(run.operands[1:])
    if not has(run, "--force") or len(words) < 2:
        return
    *sources, target = words
    if any(word.pattern for word in words):
        plan.doubts.append(UNKNOWN_TARGET)
    destination = posixpath.join(run.cwd, target.text)
    paths = [posixpath.join(destination, posixpath.basename(source.text.rstrip("/"))) for source in sources]
    for path in (destination, *paths):
        plan.lose_files(PathLoss(path, spares_temp=False), (target,))


def _change_refs(plan: Plan) -> None:
    run = plan.run
    if run.operands[0] == "branch" and not has(run, "--force", "-D", "-M", "-C"):
        return
    if run.operands[0] == "tag" and not has(run, "--force", "--delete"):
        return
    changes = operands.ref_changes(run, plan.progress)
    if _STASH in changes:
        plan.questions.append(StashLoss(run.cwd))
    elif has(run, "--stdin") or not all(ref == "HEAD" or ref.startswith("refs/") for ref in changes):
        plan.doubts.append(UNKNOWN_TARGET)
    elif changes:
        plan.move_refs(changes)


def _fetch(plan: Plan) -> None:
    if refs := operands.fetched_refs(plan.run):
        plan.move_refs(dict.fromkeys(refs, UNKNOWN_TIP))


def _pull(plan: Plan) -> None:
    """A pull that rebases raises no gate, but the commits that it replaces are saved."""
    run, progress = plan.run, plan.progress
    _fetch(plan)
    if has(run, "--ff-only") or "--no-rebase" in run.argv:
        return
    setup = plan.ask(GitSetup(run.cwd))
    if not isinstance(setup, Setup) or not setup.root:
        return
    branch = progress.branch(setup)
    keys = ("pull.rebase", f"branch.{branch.lower()}.rebase")
    choices = [
        value for config in (setup.config, run.config) for key in keys for value in config.get(key, ())
    ]
    if has(run, "--rebase"):
        choices.append(value_of(run, "--rebase") or "true")
    if choices and not is_false(choices[-1]):
        upstream = "/".join(run.operands[1:3]) if run.operands[2:] else "@{upstream}"
        plan.move_refs({progress.head: Tip(progress.resolve(upstream).revision)}, moves_files=True)


def _stash(plan: Plan) -> None:
    run, progress = plan.run, plan.progress
    action, words = operands.read_stash(run)
    if action in ("push", "save"):
        plan.questions.append(CheckoutLoss(run.cwd, Discards.UNWATCHED))
    if action not in ("drop", "clear"):
        return
    entry = operands.stash_entry(words) if action == "drop" else ""
    if UNKNOWN in entry:
        plan.doubts.append(UNKNOWN_TARGET)
    elif progress.has_changed_stash:
        plan.doubts.append(after("git stash"))
    elif progress.ref_doubt:
        plan.doubts.append(after(progress.ref_doubt))
    question = StashLoss(run.cwd, "" if plan.doubts else entry)
    plan.questions.append(question)
    if entry and entry == progress.applied_stash:  # Together, the two steps are a `git stash pop`.
        plan.harmless.append(question)


def _worktree(plan: Plan) -> None:
    run = plan.run
    match run.operands[1:]:
        case ["remove", name] if UNKNOWN not in name:
            plan.lose_files(WorktreeLoss(run.cwd, str(name)))
        case ["add", _, *start] if branch := value_of(run, "-B"):
            plan.move_refs({BRANCHES + branch: plan.progress.resolve(start[0] if start else "HEAD")})


def _submodule(plan: Plan) -> None:
    run = plan.run
    if run.operands[1:2] in (["deinit"], ["update"]):
        pathspecs = plan.pathspecs(run.operands[2:])
        discards = Discards.EVERYTHING if has(run, "--force") else Discards.NOTHING
        plan.lose_files(SubmoduleLoss(run.cwd, pathspecs, run.operands[1] == "deinit", discards), pathspecs)


def _forget(plan: Plan) -> None:
    """Expiring reflogs, or pruning what they no longer hold."""
    run, progress = plan.run, plan.progress
    if progress.tips or progress.has_changed_stash or progress.ref_doubt:
        plan.doubts.append("earlier steps may leave commits behind")
    is_reflog = run.operands[0] == "reflog"
    if is_reflog or any(key.startswith("gc.reflogexpire") for key in run.config):
        plan.questions.append(UnreachableLoss(run.cwd, in_reflogs=True))
    if not is_reflog:
        plan.questions.append(UnreachableLoss(run.cwd, in_reflogs=False))


def _amend(plan: Plan) -> None:
    plan.rewrite(plan.progress.head, plan.progress.head_tip.back(1))


def _rebase(plan: Plan) -> None:
    run, progress = plan.run, plan.progress
    if has(run, "--abort", "--skip"):
        plan.check_out(Discards.EVERYTHING, progress.head_tip)
    if has(run, "--abort"):
        plan.leave_head(progress.resolve("ORIG_HEAD"))
    if has(run, "--abort", "--skip", "--continue", "--quit", "--edit-todo", "--show-current-patch"):
        return
    words = run.operands[1:]
    upstream = None if has(run, "--root") else words.pop(0) if words else "@{upstream}"
    if UNKNOWN in "".join(run.operands) + (value_of(run, "--onto") or ""):
        plan.doubts.append(UNKNOWN_TARGET)
    ref = progress.head
    if words and words[0] != "HEAD" and UNKNOWN not in words[0]:
        ref = BRANCHES + words[0]
    base = progress.resolve(upstream) if upstream else Tip("")
    plan.rewrite(ref, base, is_plain_rebase=_PLAIN_REBASE_OPTIONS.issuperset(run.options))
    plan.check_out(Discards.NOTHING, progress.resolve(value_of(run, "--onto") or upstream or "HEAD"))


def _rewrite_everything(plan: Plan) -> None:
    progress = plan.progress
    if progress.pushed or progress.ref_doubt or progress.has_fetched:
        plan.doubts.append("earlier steps may publish or fetch commits")
    plan.questions.append(RewriteLoss(plan.run.cwd, ""))
    plan.needs_precaution = True  # Some of these tools end with a hard reset.


def _merge_or_pick(plan: Plan) -> None:
    run, progress = plan.run, plan.progress
    if run.operands[0] == "merge" and run.operands[1:]:
        plan.questions.append(CheckoutLoss(run.cwd, Discards.UNWATCHED))
    if has(run, "--abort", "--skip"):
        plan.check_out(Discards.STAGED, progress.head_tip)
    elif (
        run.operands[0] in ("merge", "cherry-pick") and len(run.operands) == 2 and ".." not in run.operands[1]
    ):
        plan.check_out(Discards.NOTHING, progress.resolve(run.operands[1]))


def _reverse_own_diff(plan: Plan) -> None:
    plan.check_out(Discards.EVERYTHING, plan.progress.head_tip)


def _redirect(plan: Plan) -> None:
    """`git show HEAD:FILE > FILE`."""
    target = plan.pathspecs(plan.run.operands[:1])
    if target:
        path = posixpath.normpath(posixpath.join(plan.run.cwd, target[0].text))
        plan.lose_files(PathLoss(path, follows_link=True, spares_temp=False), target)


def _sparse_checkout(plan: Plan) -> None:
    """It deletes the ignored files in each folder that it leaves out."""
    plan.needs_precaution = plan.run.operands[1:2] in (["set"], ["init"], ["reapply"], ["clean"])


_PLANNERS: dict[str, Planner] = {
    "am": _merge_or_pick,
    "branch": _change_refs,
    "checkout": _checkout,
    "checkout-index": _checkout_index,
    "cherry-pick": _merge_or_pick,
    "clean": _clean,
    "commit": _amend,
    "merge": _merge_or_pick,
    "mv": _move,
    "pull": _pull,
    "read-tree": _read_tree,
    "rebase": _rebase,
    "reset": _reset,
    "restore": _restore,
    "revert": _merge_or_pick,
    "rm": _remove,
    "sparse-checkout": _sparse_checkout,
    "stash": _stash,
    "submodule": _submodule,
    "switch": _checkout,
    "tag": _change_refs,
    "update-ref": _change_refs,
    "worktree": _worktree,
}
_GATED_PLANNERS: dict[str, Planner] = {
    "apply": _reverse_own_diff,
    "fetch": _fetch,
    **dict.fromkeys(("gc", "prune", "reflog", "repack"), _forget),
    **dict.fromkeys(("filter-branch", "filter-repo", "absorb", "history", "lfs"), _rewrite_everything),
}
"""For subcommands of which only a rule can tell whether they lose anything."""


def planner_for(run: Run, is_gated: bool) -> Planner | None:
    if run.program == ">" and is_gated:
        return _redirect
    if run.program != "git" or not run.operands or has(run, "--dry-run", "--help"):
        return None
    verb = run.operands[0]
    if verb == "commit" and not has(run, "--amend"):
        return None
    return _PLANNERS.get(verb) or (_GATED_PLANNERS.get(verb) if is_gated else None)

"""What the git subcommands that move refs, or rewrite commits, can lose."""

from dataclasses import replace

from interlock.model.facts import (
    CheckoutLoss,
    Discards,
    GitSetup,
    PausedRebaseLoss,
    RefLoss,
    RewriteLoss,
    Setup,
    StashLoss,
    UnreachableLoss,
)
from interlock.model.text import UNKNOWN
from interlock.policy.weighing import operands
from interlock.policy.weighing.operands import has, value_of
from interlock.policy.weighing.plan import UNKNOWN_TARGET, Plan, after
from interlock.policy.weighing.progress import UNKNOWN_TIP, Tip
from interlock.readers.programs.git.config import is_false
from interlock.readers.programs.git.pushes import BRANCHES

_STASH = "refs/stash"
_PLAIN_REBASE_OPTIONS = frozenset(
    {"--quiet", "--verbose", "--autostash", "--no-verify", "--no-stat", "--merge"}
)
"""With any other, a rebase may rewrite commits that are already where they belong."""


def change_refs(plan: Plan) -> None:
    run = plan.run
    if run.operands[0] == "branch" and not has(run, "--force", "-D", "-M", "-C"):
        return
    if run.operands[0] == "tag" and not has(run, "--force", "--delete"):
        return
    changes = operands.ref_changes(run, plan.progress)
    if operands.deletes_refs(run):
        _delete_refs(plan, list(changes))
    elif _STASH in changes:
        plan.questions.append(StashLoss(run.cwd))
    elif has(run, "--stdin") or not all(ref == "HEAD" or ref.startswith("refs/") for ref in changes):
        plan.doubts.append(UNKNOWN_TARGET)
    elif changes:
        plan.move_refs(changes)


def _delete_refs(plan: Plan, refs: list[str]) -> None:
    progress = plan.progress
    if len(refs) > 1:  # A listing of branches names the one that is checked out too, which git keeps.
        kept = BRANCHES + operands.current_branch(plan.run, progress, plan.ask)
        refs = [ref for ref in refs if ref != kept]
    if not refs:
        plan.questions.append(RefLoss(plan.run.cwd, refs=(), tips=()))
        return
    plan.move_refs(dict.fromkeys(refs))
    squashed = [
        tip for each in progress.squashed for tip in (each, replace(each, revision=BRANCHES + each.revision))
    ]
    if all(progress.tip(ref) in squashed for ref in refs):
        plan.harmless += plan.questions


def fetch(plan: Plan) -> None:
    if refs := operands.fetched_refs(plan.run):
        plan.move_refs(dict.fromkeys(refs, UNKNOWN_TIP))


def pull(plan: Plan) -> None:
    """A pull that rebases raises no gate, but the commits that it replaces are saved."""
    run, progress = plan.run, plan.progress
    fetch(plan)
    plan.brings_unknown_files = True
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


def stash(plan: Plan) -> None:
    run, progress = plan.run, plan.progress
    action, words = operands.read_stash(run)
    if action in ("push", "save"):
        plan.questions.append(CheckoutLoss(run.cwd, Discards.UNWATCHED))
    if action not in ("drop", "clear"):
        return
    entry = operands.stash_entry(words) if action == "drop" else ""
    is_applied = bool(entry) and entry == progress.applied_stash  # Together, the steps are a `git stash pop`.
    if UNKNOWN in entry:
        plan.doubts.append(UNKNOWN_TARGET)
    elif progress.has_changed_stash and not is_applied:
        plan.doubts.append(after("git stash"))
    elif progress.ref_doubt:
        plan.doubts.append(after(progress.ref_doubt))
    question = StashLoss(run.cwd, "" if plan.doubts else entry)
    plan.questions.append(question)
    if is_applied:
        plan.harmless.append(question)


def forget(plan: Plan) -> None:
    """Expiring reflogs, or pruning what they no longer hold."""
    run, progress = plan.run, plan.progress
    if progress.tips or progress.has_changed_stash or progress.ref_doubt:
        plan.doubts.append("earlier steps may leave commits behind")
    is_reflog = run.operands[0] == "reflog"
    if is_reflog or any(key.startswith("gc.reflogexpire") for key in run.config):
        plan.questions.append(UnreachableLoss(run.cwd, in_reflogs=True))
    if not is_reflog:
        plan.questions.append(UnreachableLoss(run.cwd, in_reflogs=False))


def amend(plan: Plan) -> None:
    """After a merge, a pull or a rebase the tip is not known, but it is unpublished if the former one is."""
    progress = plan.progress
    tip = progress.head_tip
    if tip.is_exact or not tip.revision:
        plan.rewrite(progress.head, tip.back(1))
        return
    former = progress.rebased.get(tip.new_commits[-1]) if tip.new_commits else tip
    if former is None or former.new_commits:  # The command itself has made the commit.
        plan.rewrite(progress.head, Tip(tip.revision), tip=replace(tip, is_exact=True))
    else:
        plan.rewrite(progress.head, Tip(""), tip=Tip(former.revision) if former.revision else former)


def rebase(plan: Plan) -> None:
    run, progress = plan.run, plan.progress
    if has(run, "--abort", "--skip"):
        plan.check_out(Discards.EVERYTHING, progress.head_tip)
    if has(run, "--skip", "--continue"):
        plan.questions.append(PausedRebaseLoss(run.cwd))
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


def filter_branch(plan: Plan) -> None:
    """Given one range that ends at HEAD, it rewrites only that."""
    run, progress = plan.run, plan.progress
    base, dots, tip = " ".join(run.operands[1:]).partition("..")
    if not (base and dots and tip in ("", "HEAD")) or len(run.operands) > 2 or UNKNOWN in base:
        rewrite_everything(plan)
        return
    plan.rewrite(progress.head, progress.resolve(base))


def rewrite_everything(plan: Plan) -> None:
    progress = plan.progress
    if progress.pushed or progress.ref_doubt or progress.has_fetched:
        plan.doubts.append("earlier steps may publish or fetch commits")
    plan.questions.append(RewriteLoss(plan.run.cwd, ""))
    plan.needs_precaution = True  # Some of these tools end with a hard reset.

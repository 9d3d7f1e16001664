"""What the git subcommands that replace or delete files can lose."""

import posixpath
import re
from dataclasses import replace

from interlock.model.facts import (
    CheckoutLoss,
    CleanLoss,
    Discards,
    PathLoss,
    SubmoduleLoss,
    WorktreeLoss,
)
from interlock.model.text import UNKNOWN
from interlock.policy.weighing import operands
from interlock.policy.weighing.operands import PathCheckout, has, value_of
from interlock.policy.weighing.plan import UNKNOWN_TARGET, Plan
from interlock.policy.weighing.progress import UNKNOWN_TIP
from interlock.readers.programs.git.pushes import BRANCHES

_FORCE = re.compile(r"--f|-[a-zA-Z]*f")
_DISCARDS_BY_RESET_MODE = {
    "--hard": Discards.EVERYTHING,
    "--merge": Discards.STAGED,
    "--mixed": Discards.INDEX,
    "--keep": Discards.NOTHING,
}


def checkout(plan: Plan) -> None:
    run = plan.run
    reading = operands.read_checkout(run, plan.progress, plan.ask)
    if isinstance(reading, PathCheckout):
        plan.is_disguised = True
        is_overlay = reading.source is not None and "--no-overlay" not in run.argv
        discards = Discards.EVERYTHING if reading.source else Discards.FILES
        plan.check_out(discards, reading.source, reading.paths, is_overlay)
        return
    if UNKNOWN in reading.ref:
        plan.doubts.append(UNKNOWN_TARGET)
        plan.needs_precaution = run.operands[0] == "checkout" and UNKNOWN in "".join(run.operands[1:2])
    is_forced = has(run, "--force", "--discard-changes")
    plan.check_out(Discards.EVERYTHING if is_forced else Discards.NOTHING, reading.tip)
    plan.leave_head(reading.tip)
    if has(run, "-B", "--force-create"):
        plan.move_refs({reading.ref: reading.tip}, moves_files=True)


def restore(plan: Plan) -> None:
    run = plan.run
    word = value_of(run, "--source") or ("HEAD" if has(run, "--staged") else None)
    discards = Discards.FILES
    if has(run, "--staged"):
        discards = Discards.EVERYTHING if has(run, "--worktree") else Discards.INDEX
    source = plan.progress.resolve(word) if word else None
    plan.check_out(discards, source, run.operands[1:], is_overlay=bool(word) and has(run, "--overlay"))


def reset(plan: Plan) -> None:
    progress = plan.progress
    reading = operands.read_reset(plan.run, progress, plan.ask)
    if reading.mode in _DISCARDS_BY_RESET_MODE:
        plan.check_out(
            _DISCARDS_BY_RESET_MODE[reading.mode], reading.target or progress.head_tip, reading.paths
        )
    if reading.mode == "--keep":  # It keeps the files, but not the index.
        plan.check_out(Discards.INDEX, plan.progress.head_tip)
    if reading.target:
        plan.move_refs({progress.head: reading.target}, moves_files=reading.mode not in ("--soft", "--mixed"))


def read_tree(plan: Plan) -> None:
    run = plan.run
    if has(run, "--index-output", "--prefix", "-m"):
        return
    source = plan.progress.resolve(run.operands[-1]) if run.operands[1:] else UNKNOWN_TIP
    plan.check_out(Discards.EVERYTHING if has(run, "-u") else Discards.INDEX, source)


def checkout_index(plan: Plan) -> None:
    run = plan.run
    if has(run, "--force") and not has(run, "--prefix", "--temp"):
        plan.check_out(Discards.FILES, None, [] if has(run, "--all", "--stdin") else run.operands[1:])


def clean(plan: Plan) -> None:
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
    if run.operands[1:] and not pathspecs:  # A path may name a folder, which needs no `-d`.
        options.append("-d")
    question = CleanLoss(run.cwd, tuple(options), tuple(excludes), pathspecs)
    plan.lose_files(question, pathspecs, spares_index=True)


def remove(plan: Plan) -> None:
    run = plan.run
    paths = run.operands[1:]
    if has(run, "--force"):
        plan.check_out(Discards.INDEX if has(run, "--cached") else Discards.EVERYTHING, None, paths)
    if not has(run, "--cached"):  # Even unforced, it deletes the ignored files in a submodule.
        pathspecs = plan.pathspecs(paths)
        plan.lose_files(SubmoduleLoss(run.cwd, pathspecs, removes=True), pathspecs)


def move(plan: Plan) -> None:
    run = plan.run
    words = plan.pathspecs(run.operands[1:])
    if not has(run, "--force") or len(words) < 2:
        plan.needs_precaution = has(run, "--force")
        return
    *sources, target = words
    if any(word.pattern for word in words):
        plan.doubts.append(UNKNOWN_TARGET)
    destination = posixpath.join(run.cwd, target.text)
    paths = [posixpath.join(destination, posixpath.basename(source.text.rstrip("/"))) for source in sources]
    for path in (destination, *paths):
        plan.lose_files(PathLoss(path, spares_temp=False), (target,))


def worktree(plan: Plan) -> None:
    run = plan.run
    match run.operands[1:]:
        case ["remove", name] if UNKNOWN in name:
            plan.doubts.append(UNKNOWN_TARGET)
            plan.lose_files(WorktreeLoss(run.cwd, is_any=True))
        case ["remove", name]:
            plan.lose_files(WorktreeLoss(run.cwd, str(name)))
            if (detached := plan.progress.tips.get("HEAD")) and name == run.cwd:
                plan.leave_head(replace(detached, new_commits=()))
        case ["prune"]:
            plan.questions.append(WorktreeLoss(run.cwd))
        case ["add", _, *start] if branch := value_of(run, "-B"):
            plan.move_refs({BRANCHES + branch: plan.progress.resolve(start[0] if start else "HEAD")})


def submodule(plan: Plan) -> None:
    run = plan.run
    if run.operands[1:2] in (["deinit"], ["update"]):
        pathspecs = plan.pathspecs(run.operands[2:])
        discards = Discards.EVERYTHING if has(run, "--force") else Discards.NOTHING
        plan.lose_files(SubmoduleLoss(run.cwd, pathspecs, run.operands[1] == "deinit", discards), pathspecs)


def merge_or_pick(plan: Plan) -> None:
    run, progress = plan.run, plan.progress
    verb, *revisions = run.operands
    if verb == "merge" and revisions:
        plan.questions.append(CheckoutLoss(run.cwd, Discards.UNWATCHED))
    if has(run, "--abort", "--skip"):
        plan.check_out(Discards.STAGED, progress.head_tip)
    elif verb in ("merge", "cherry-pick") and len(revisions) == 1 and ".." not in revisions[0]:
        plan.check_out(Discards.NOTHING, progress.resolve(revisions[0]))


def reverse_own_diff(plan: Plan) -> None:
    plan.check_out(Discards.EVERYTHING, plan.progress.head_tip)


def apply(plan: Plan) -> None:
    """A patch that is reversed, or that a pipe supplies, may take out work that is then nowhere else."""
    run = plan.run
    is_piped = not run.operands[1:] and UNKNOWN in (run.stdin or "")
    only_reports = has(run, "--check", "--stat", "--numstat", "--summary") and "--apply" not in run.argv
    plan.needs_precaution = (has(run, "--reverse") or is_piped) and not only_reports


def redirect(plan: Plan) -> None:
    """`git show HEAD:FILE > FILE`."""
    target = plan.pathspecs(plan.run.operands[:1])
    if target:
        path = posixpath.normpath(posixpath.join(plan.run.cwd, target[0].text))
        plan.lose_files(PathLoss(path, follows_link=True, spares_temp=False), target)


def sparse_checkout(plan: Plan) -> None:
    """It deletes the ignored files in each folder that it leaves out."""
    plan.needs_precaution = plan.run.operands[1:2] in (["set"], ["init"], ["reapply"], ["clean"])

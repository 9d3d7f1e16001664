"""What a push would update: whether that is a protected branch, and what the remote would lose."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from interlock.model.effects import Run
from interlock.model.facts import GitSetup, RemoteLoss, Setup
from interlock.model.text import UNKNOWN
from interlock.policy.weighing.assessment import Assessment
from interlock.policy.weighing.plan import after
from interlock.policy.weighing.progress import Progress
from interlock.policy.weighing.sight import ASSUMED_FOLDER, Sight
from interlock.readers.programs.git.pushes import BRANCHES, Push, RefUpdate

PROTECTED_BRANCH = "git.protected-branch"
REMOTE_GATES = frozenset({"git.force-push", "git.branch-delete-remote"})

_MOST_REFS_LOOKED_AT = 20


@dataclass(frozen=True, slots=True)
class Destination:
    push: Push
    update: RefUpdate
    progress: Progress

    @property
    def is_known(self) -> bool:
        return (
            UNKNOWN not in self.push.remote + self.update.destination and "*" not in self.update.destination
        )

    @property
    def name(self) -> str:
        return f"{self.push.remote} {self.update.destination.removeprefix(BRANCHES)}"


def destinations(run: Run, outcomes: list[Progress], sight: Sight) -> list[Destination]:
    """Every ref that the push may update, after any of the `outcomes` of the steps before it."""
    can_look = not (sight.git_doubt(run) or sight.cwd_is_assumed)
    answer = sight.ask(GitSetup(run.cwd)) if can_look else None
    setup = answer if isinstance(answer, Setup) and answer.root else None
    found: list[Destination] = []
    for progress in outcomes:
        is_in_doubt = bool(progress.ref_doubt) or setup is None
        branch = UNKNOWN if setup is None or is_in_doubt else progress.branch(setup)
        push = Push(run, setup, branch, None if is_in_doubt else progress.new_branches)
        found += (Destination(push, update, progress) for update in push.updates())
    return found


def why_protected(found: Sequence[Destination], patterns: Sequence[str]) -> str:
    """The reason for which the push raises the gate of protected branches, or nothing."""
    refs = [each.update.destination for each in found]
    protected = [BRANCHES + pattern.removeprefix(BRANCHES) for pattern in patterns]
    for ref in refs:
        if UNKNOWN not in ref and "*" not in ref and any(fnmatchcase(ref, each) for each in protected):
            return f"it pushes to `{ref.removeprefix(BRANCHES)}`, which is a protected branch"
    if any(_may_be(ref, pattern) for ref in refs for pattern in protected):
        return "it is not known which branches it pushes to, and some are protected"
    return ""


def _may_be(ref: str, pattern: str) -> bool:
    """Whether a ref that is only partly known may match. What is known of its start must agree."""
    start, wildcard, _ = ref.replace(UNKNOWN, "*").partition("*")
    if not wildcard:
        return False
    if UNKNOWN in ref and (start == BRANCHES or ":" in ref):
        return True
    fixed = pattern.replace("?", "*").replace("[", "*").partition("*")[0]
    return fixed.startswith(start) or (fixed != pattern and start.startswith(fixed))


def assess_push(run: Run, found: Sequence[Destination], sight: Sight) -> Assessment:
    """What the remote would lose. That is only evidence, since it clears no gate."""
    assessment = Assessment(sight)
    if doubt := sight.git_doubt(run) or (ASSUMED_FOLDER if sight.cwd_is_assumed else ""):
        assessment.doubts.append(doubt)
        return assessment
    if len(found) > _MOST_REFS_LOOKED_AT or "--tags" in run.options or "--follow-tags" in run.options:
        assessment.doubts.append("it pushes more refs than were looked at")
    for each in found[:_MOST_REFS_LOOKED_AT]:
        progress, source = each.progress, each.update.source
        tracking_ref = each.push.tracking_ref(each.update) if each.is_known else ""
        tip = progress.resolve(source)
        if not tracking_ref or (source and not tip.revision):
            assessment.doubts.append("this clone has no record of what it would replace")
            continue
        if progress.ref_doubt or progress.has_fetched or progress.pushed:
            earlier_step = progress.ref_doubt or ("git fetch" if progress.has_fetched else "git push")
            assessment.doubts.append(after(earlier_step))
        question = RemoteLoss(run.cwd, str(tracking_ref), str(tip.revision) if source else "")
        if (loss := assessment.look_up(question)) is not None:
            assessment.add(question, loss)
    return assessment

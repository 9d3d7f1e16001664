"""From a request to its one evaluation."""

from dataclasses import replace

from interlock.model.evaluation import ORDINARY, Evaluation
from interlock.model.facts import CannotTell, Facts
from interlock.model.requests import Request
from interlock.policy.examiner import examine
from interlock.policy.policy import Policy
from interlock.policy.weighing import weigh

MOST_ROUNDS = 16
"""How many times a caller should answer questions. Each script that runs another takes one round."""
TOO_LATE = CannotTell("the look-up took too long", is_past_limit=True)
"""The answer to each question that is left when the time or those rounds have run out."""
CLOSING_ROUNDS = 4
"""For the questions that `TOO_LATE` itself leads to. Any that are still left keep every finding."""


def evaluate(
    policy: Policy, request: Request, facts: Facts | None = None, *, quick: bool = False
) -> Evaluation:
    """What `request` needs before it may run.

    With no `facts`, the text alone decides. Otherwise the result may hold questions: add their answers to
    `facts` and evaluate again, until it holds none.

    This never raises, except that with `quick` it raises `NotQuickError` rather than take long.
    """
    if is_ordinary(policy, request, sees_disk=facts is not None):
        return ORDINARY
    return evaluate_in_full(policy, request, facts, quick=quick)


def evaluate_in_full(
    policy: Policy, request: Request, facts: Facts | None = None, *, quick: bool = False
) -> Evaluation:
    """`evaluate`, for a caller that has already tried `is_ordinary`."""
    policy = policy.for_request(request)
    examination = examine(policy.rules, policy.gates, request, facts, quick)
    if facts is None and not (examination.has_findings or policy.protected_branches):
        return ORDINARY  # Weighing adds findings only from the disk, and for protected branches.
    evaluation = weigh(examination, policy)
    has_watched = any(policy.gates[finding.gate].watch for finding in evaluation.findings)
    if evaluation is ORDINARY or not (has_watched or examination.shell_work):
        return evaluation
    return replace(
        evaluation,
        findings=tuple(finding for finding in evaluation.findings if not policy.gates[finding.gate].watch),
        watched=tuple(finding for finding in evaluation.findings if policy.gates[finding.gate].watch),
        effects=evaluation.effects + tuple(examination.shell_work),
    )


def is_ordinary(policy: Policy, request: Request, *, sees_disk: bool) -> bool:
    """A quick test that a request raises no gate and needs no fact. It may say no of one that is ordinary."""
    prefilter = policy.for_request(request).prefilter
    return prefilter is not None and prefilter.passes(request, sees_disk)

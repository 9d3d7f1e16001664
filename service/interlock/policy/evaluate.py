"""From a request to its one evaluation."""

from dataclasses import replace

from interlock.model.evaluation import ORDINARY, Evaluation
from interlock.model.facts import Facts
from interlock.model.requests import Command, Request
from interlock.policy.examiner import examine
from interlock.policy.policy import Policy
from interlock.policy.prefilter.screen import may_use_git_alias
from interlock.policy.weighing import weigh


def evaluate(
    policy: Policy, request: Request, facts: Facts | None = None, *, quick: bool = False
) -> Evaluation:
    """What `request` needs before it may run.

    With no `facts`, the text alone decides. Otherwise the result may hold questions: add their answers to
    `facts` and evaluate again, until it holds none.

    This never raises, except that with `quick` it raises `NotQuickError` rather than take long.
    """
    policy = policy.for_request(request)
    if is_ordinary(policy, request, sees_disk=facts is not None):
        return ORDINARY
    evaluation = weigh(examine(policy.rules, policy.gates, request, facts, quick), policy.disk)
    return _with_watch_mode(evaluation, policy)


def _with_watch_mode(evaluation: Evaluation, policy: Policy) -> Evaluation:
    """Let pass the findings that stand under a watched gate."""
    watched = tuple(finding for finding in evaluation.findings if policy.gates[finding.gate].watch)
    if not watched:
        return evaluation
    enforced = tuple(finding for finding in evaluation.findings if not policy.gates[finding.gate].watch)
    return replace(evaluation, findings=enforced, watched=watched)


def classify(policy: Policy, command: str, cwd: str = "", *, quick: bool = False) -> Evaluation:
    """Evaluate a command by its text alone."""
    return evaluate(policy, Request(Command(command), cwd), quick=quick)


def is_ordinary(policy: Policy, request: Request, *, sees_disk: bool) -> bool:
    """A quick test that a request raises no gate and needs no fact. It may say no of one that is ordinary."""
    action = request.action
    if not isinstance(action, Command) or request.project or request.home:
        return False
    if sees_disk and may_use_git_alias(action.text):
        return False
    return policy.rules.screen.is_ordinary(action.text, request.cwd)

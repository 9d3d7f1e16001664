"""From a request to its one evaluation."""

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
    if is_ordinary(policy, request, sees_disk=facts is not None):
        return ORDINARY
    return weigh(examine(policy.rules, policy.gates, request, facts, quick), policy.disk)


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

"""Work for the process pool. A process imports the module of its work, so this one imports little."""

from collections.abc import Sequence

from interlock.model.evaluation import Evaluation
from interlock.model.requests import Request
from interlock.policy.evaluate import evaluate_in_full
from interlock.policy.policy import Policy


def evaluate_each(policy: Policy, requests: Sequence[Request]) -> list[Evaluation]:
    """Only the findings are sent back, since a classification shows nothing else."""
    return [Evaluation(evaluate_in_full(policy, request).findings) for request in requests]

"""Evaluating a call against this machine's disk, as the server would, and saving nothing."""

from interlock.cli.policy_files import state_dir
from interlock.disk.facts import answer
from interlock.disk.snapshots import SnapshotError, Snapshots
from interlock.model.evaluation import Evaluation
from interlock.model.facts import Answer, Question
from interlock.model.requests import Request
from interlock.policy.evaluate import CLOSING_ROUNDS, MOST_ROUNDS, TOO_LATE, evaluate
from interlock.policy.policy import Policy
from interlock.policy.unsaved import without_snapshot


def evaluate_here(policy: Policy, request: Request) -> Evaluation:
    facts: dict[Question, Answer] = {}
    evaluation = evaluate(policy, request, facts)
    for rounds_done in range(MOST_ROUNDS + CLOSING_ROUNDS):
        if not evaluation.questions:
            break
        if rounds_done < MOST_ROUNDS:
            facts |= answer(evaluation.questions, request.home)
        else:
            facts |= dict.fromkeys(evaluation.questions, TOO_LATE)
        evaluation = evaluate(policy, request, facts)
    try:
        Snapshots(state_dir()).check(evaluation.stake)
    except SnapshotError as error:
        return without_snapshot(policy, request, evaluation, str(error))
    return evaluation

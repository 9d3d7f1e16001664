"""Answer against timeout against cancel, over two real servers: a prompt ends in exactly one state."""

import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import grpc
import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.errors import FlakyFailure
from hypothesis.stateful import Bundle, RuleBasedStateMachine, rule, run_state_machine_as_test

from interlock_client.v1 import prompts_pb2 as pb
from interlock_client.v1 import review_pb2
from tests.support import calls
from tests.support.unguarded import FULL, single_ending, without

pytestmark = pytest.mark.timeout(3_600 if FULL else 300)

REPLICA = st.sampled_from([0, 1])
CHOICE = st.sampled_from(["approve", "decline"])
LOGGED = {
    pb.PROMPT_STATE_APPROVED: [review_pb2.DECISION_KIND_APPROVAL],
    pb.PROMPT_STATE_DECLINED: [review_pb2.DECISION_KIND_DECLINE],
    pb.PROMPT_STATE_TIMED_OUT: [review_pb2.DECISION_KIND_TIMEOUT],
    pb.PROMPT_STATE_CANCELLED: [review_pb2.DECISION_KIND_WITHDRAWAL],
}


@dataclass
class Asked:
    id: str
    session: str
    stream: object
    deadline: float
    answers: int = 0
    endings: set = field(default_factory=set)
    """Every final state that anyone has been told."""


class PromptMachine(RuleBasedStateMachine):
    prompts = Bundle("prompts")

    def __init__(self, pair):
        super().__init__()
        self.pair, self.asked = pair, []

    @rule(target=prompts, replica=REPLICA, timeout=st.sampled_from([0.02, 0.08, 600]))
    def ask(self, replica, timeout):
        session = uuid.uuid4().hex
        duration = {"seconds": int(timeout), "nanos": int(timeout % 1 * 1e9)}
        stream = calls.request_approval(self.pair[replica], session, request_id="r", timeout=duration)
        self.asked.append(Asked(next(stream).prompt_id, session, stream, time.time() + timeout))
        return self.asked[-1]

    @rule(prompt=prompts, replica=REPLICA, choice=CHOICE)
    def answer(self, prompt, replica, choice):
        try:
            prompt.endings.add(calls.answer(self.pair[replica], prompt.id, choice).state)
            prompt.answers += 1
        except grpc.RpcError as error:
            if calls.failure(error) != ("FAILED_PRECONDITION", "ALREADY_ENDED"):
                raise

    @rule(prompt=prompts, replica=REPLICA)
    def cancel(self, prompt, replica):
        prompt.endings.add(calls.cancel(self.pair[replica], prompt.id))

    @rule(prompt=prompts, replica=REPLICA, choice=CHOICE, early=st.sampled_from([0, 0.005, 0.01]))
    def answer_and_cancel_at_the_deadline(self, prompt, replica, choice, early):
        if 0 < (remaining := prompt.deadline - early - time.time()) < 1:
            time.sleep(remaining)
        with ThreadPoolExecutor() as pool:
            racers = (
                pool.submit(self.answer, prompt, replica, choice),
                pool.submit(self.cancel, prompt, 1 - replica),
            )
        for racer in racers:
            racer.result()

    def teardown(self):
        for prompt in self.asked:
            self.cancel(prompt, 0)
            prompt.endings.add(calls.last(prompt.stream).state)
            prompt.endings.add(
                calls.last(calls.request_approval(self.pair[1], prompt.session, request_id="r")).state
            )
            if len(prompt.endings) != 1 or prompt.answers > 1:
                raise EndedTwiceError(prompt)
            (state,) = prompt.endings
            logged = [entry.kind for entry in calls.decisions(self.pair[0], prompt.session)]
            if len(logged) > 1:
                raise EndedTwiceError(logged)
            assert logged == LOGGED[state]
            assert calls.decide(self.pair[1], prompt.session).allowed == (state == pb.PROMPT_STATE_APPROVED)


class EndedTwiceError(BaseException):
    """Not an `Exception`, so that Hypothesis reports it at once, without trying to replay a race."""


def explore(pair):
    limits = settings(
        max_examples=300 if FULL else 12,
        stateful_step_count=12,
        derandomize=True,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: PromptMachine(pair), settings=limits)


def test_a_prompt_ends_in_exactly_one_state(replicas):
    explore(replicas)


def test_it_fails_without_the_check_that_a_prompt_is_pending(start_server, new_database):
    server = start_server(database=new_database(), program=without(single_ending))
    with pytest.raises((EndedTwiceError, FlakyFailure)) as caught:
        explore([server, server])
    # A second ending that hangs on a deadline may not happen again when Hypothesis replays its steps.
    assert caught.type is EndedTwiceError or caught.group_contains(EndedTwiceError)

"""What a policy makes of past calls, counted by gate and by project."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from interlock.model.evaluation import Verdict
from interlock.model.requests import Request
from interlock.model.visible import abridged, visible
from interlock.policy.evaluate import evaluate
from interlock.policy.policy import Policy
from interlock.present.masking import masked_call

_OUTCOMES = {
    Verdict.NEEDS_APPROVAL: "held for your approval",
    Verdict.NEEDS_DEPARTURE: "refused until the agent recorded its reason",
    Verdict.DENY: "denied",
}
_CALL_WIDTH = 100
_UNKNOWN_DISK = """\
The past state of your disk is unknown, so each call was judged by its text alone. Running live, Interlock
also looks at the disk: it passes a reset or an amend that would lose nothing, and it reads scripts."""


@dataclass(frozen=True, slots=True)
class _Stop:
    project: str
    call: str
    """In one line, with its secrets masked."""
    verdict: Verdict
    gates: tuple[str, ...]


class ReplayReport:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._transcripts: Counter[str] = Counter()
        self._calls_by_project: Counter[str] = Counter()
        self._stops: list[_Stop] = []

    def add(self, agent_title: str, requests: Iterable[Request]) -> None:
        """Count the calls of one transcript."""
        for request in requests:
            self._calls_by_project[request.project] += 1
            evaluation = evaluate(self._policy, request)
            if evaluation.verdict is not Verdict.ALLOW:
                gates = tuple(dict.fromkeys(finding.gate for finding in evaluation.findings))
                call = _one_line(masked_call(request, evaluation).text)
                self._stops.append(_Stop(request.project, call, evaluation.verdict, gates))
        self._transcripts[agent_title] += 1

    def lines(self, lists_calls: bool) -> Iterator[str]:
        yield from self._summary()
        if self._stops:
            yield from self._by_gate(lists_calls)
            yield from self._by_project()
        yield f"\n{_UNKNOWN_DISK}"

    def _summary(self) -> Iterator[str]:
        calls, stops = self._calls_by_project.total(), len(self._stops)
        transcripts = _counted(self._transcripts.total(), "transcript")
        yield f"Read {_counted(calls, 'call')} in {transcripts}, from {', '.join(self._transcripts)}."
        yield f"Interlock would have stopped {stops:,} of them ({stops / max(calls, 1):.1%})."
        for verdict, count in Counter(stop.verdict for stop in self._stops).most_common():
            yield f"{count:7,}  {_OUTCOMES[verdict]}"

    def _by_gate(self, lists_calls: bool) -> Iterator[str]:
        yield "\nBy gate" if lists_calls else "\nBy gate, each with one example (--list shows every call)"
        for gate, count in Counter(gate for stop in self._stops for gate in stop.gates).most_common():
            yield f"{count:7,}  {gate}"
            stops = [stop for stop in self._stops if gate in stop.gates]
            for stop in stops if lists_calls else stops[-1:]:
                yield f"{'':11}{stop.call}"

    def _by_project(self) -> Iterator[str]:
        yield "\nBy project"
        for project, count in Counter(stop.project for stop in self._stops).most_common():
            calls = _counted(self._calls_by_project[project], "call")
            yield f"{count:7,}  {visible(project) or '(not recorded)'}, of {calls}"


def _one_line(text: str) -> str:
    return abridged(visible(" ".join(text.split())), _CALL_WIDTH)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"

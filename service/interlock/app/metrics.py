"""What this process counts for Prometheus. No label holds a caller's text."""

from collections.abc import Callable, Sequence

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
)

from interlock.model.decisions import base_gate
from interlock.model.evaluation import Evaluation, Verdict

_CALL_BUCKETS = (1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3, 5e-3, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)
_ANSWER_BUCKETS = (1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 900, 3_600)

disable_created_metrics()  # type: ignore[no-untyped-call]  # the library leaves this one unannotated


class Metrics:
    def __init__(self, open_waits: Callable[[], int]) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        Gauge("interlock_open_waits", "Open waits and watches.", registry=registry).set_function(open_waits)
        verdicts = Counter("interlock_verdicts", "Commands judged.", ["verdict"], registry=registry)
        self._verdicts = {verdict: verdicts.labels(verdict) for verdict in Verdict}
        self.count_allowed = self._verdicts[Verdict.ALLOW].inc
        self._gates = Counter(
            "interlock_gate_verdicts", "Commands that raised a gate.", ["gate", "verdict"], registry=registry
        )
        self.calls = Histogram(
            "interlock_call_seconds",
            "Time from a request to its first reply.",
            ["method"],
            buckets=_CALL_BUCKETS,
            registry=registry,
        )
        self.errors = Counter(
            "interlock_call_errors", "Calls that ended in an error.", ["method", "reason"], registry=registry
        )
        self.answers = Histogram(
            "interlock_answer_seconds",
            "Time from a prompt to its answer.",
            ["state"],
            buckets=_ANSWER_BUCKETS,
            registry=registry,
        )

    def count(self, evaluation: Evaluation) -> None:
        if not evaluation.findings:
            self.count_allowed(1)
            return
        verdict = evaluation.verdict
        self._verdicts[verdict].inc()
        for gate in {base_gate(finding.gate) for finding in evaluation.findings}:
            self._gates.labels(gate, verdict).inc()

    def count_all(self, batch: Sequence[Evaluation]) -> None:
        gated = [evaluation for evaluation in batch if evaluation.findings]
        self.count_allowed(len(batch) - len(gated))
        for evaluation in gated:
            self.count(evaluation)

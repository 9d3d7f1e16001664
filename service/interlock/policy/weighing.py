"""Deciding what an examined call puts at stake, and so which of its findings stand."""

from interlock.model.effects import Effect
from interlock.model.evaluation import ORDINARY, Evaluation
from interlock.model.findings import Finding
from interlock.policy.examination import Examination
from interlock.policy.settings import DiskSettings


def weigh(examination: Examination, settings: DiskSettings) -> Evaluation:
    acts = examination.acts
    findings = _in_order([finding for act in acts for finding in act.findings])
    excepted = _in_order([finding for act in acts for finding in act.excepted])
    if not (findings or excepted or examination.questions):
        return ORDINARY
    effects: list[Effect] = []
    for act in acts:
        if act.run:
            effects.append(act.run)
        effects += act.files
    return Evaluation(findings, tuple(effects), tuple(examination.questions), excepted=excepted)


def _in_order(findings: list[Finding]) -> tuple[Finding, ...]:
    """The first finding of each gate at each place, in the order of the text. A loop repeats its findings."""
    first: dict[tuple[str, int], Finding] = {}
    for finding in findings:
        first.setdefault((finding.gate, finding.span[0]), finding)
    return tuple(sorted(first.values(), key=lambda finding: finding.span))

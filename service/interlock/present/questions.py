"""Putting a question into the masked form in which it is stored and shown."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import msgspec

from interlock.model import fields
from interlock.model.decisions import base_gate
from interlock.model.evaluation import Evaluation
from interlock.model.findings import Finding
from interlock.model.gates import Gate
from interlock.model.prompts import (
    BLANKS,
    MAX_FINDINGS,
    MAX_OPTIONS,
    AckOption,
    AckQuestion,
    ApprovalQuestion,
)
from interlock.model.requests import Request
from interlock.model.visible import visible
from interlock.present.masking import mask, mask_command, masked_call


def ack_question(prompt: str, options: Sequence[AckOption]) -> AckQuestion:
    fields.required("prompt", prompt)
    if not 1 <= len(options) <= MAX_OPTIONS:
        raise fields.invalid(f"`options` has {len(options)} entries; give 1 to {MAX_OPTIONS}")
    for part in ("id", "label"):
        values = [fields.required(f"options.{part}", getattr(o, part), fields.MAX_NAME) for o in options]
        if len(set(values)) < len(values):
            raise fields.invalid(f"two options have the same `{part}`; give each its own")
    labels = [mask(option.label) for option in options]
    if len(set(labels)) < len(labels):
        labels = [f"{label} ({option.id})" for label, option in zip(labels, options, strict=True)]
    shown = (AckOption(option.id, label, option.kind) for label, option in zip(labels, options, strict=True))
    return AckQuestion(mask(prompt), tuple(shown))


def question_about(
    request: Request, evaluation: Evaluation, why: str, gates: Mapping[str, Gate]
) -> ApprovalQuestion:
    """All that a reviewer is shown of a call, masked, with its findings under the right words."""
    if len(evaluation.findings) > MAX_FINDINGS:
        raise fields.invalid(f"`command` has over {MAX_FINDINGS:,} findings, too many to review; split it up")
    call = masked_call(request, evaluation)
    raised = dict.fromkeys(finding.gate for finding in evaluation.findings)
    return ApprovalQuestion(
        command=call.text,
        cwd=mask(request.cwd),
        why=call.mask(why),
        findings=tuple(call.finding(finding) for finding in evaluation.findings),
        gates=tuple(replace(gates[base_gate(name)], id=name) for name in raised),
        evidence=tuple(visible(call.mask(line)) for line in evaluation.evidence),
    )


def approval_question(
    command: str,
    cwd: str,
    why: str,
    findings: Sequence[Finding],
    gates: Mapping[str, Gate],
) -> ApprovalQuestion:
    """Trim and mask a command, keeping its findings under the right words."""
    if len(findings) > MAX_FINDINGS:
        raise fields.invalid(f"`command` has over {MAX_FINDINGS:,} findings, too many to review; split it up")
    lead = len(command) - len(command.lstrip(BLANKS))
    command = command.strip(BLANKS)
    spans = [(max(0, f.span[0] - lead), max(0, min(len(command), f.span[1] - lead))) for f in findings]
    masked = mask_command(command, spans, opaque=any(f.gate == "shell.unreadable" for f in findings))
    shown = tuple(
        replace(f, span=span, reason=visible(masked.mask(f.reason)), alternative=masked.mask(f.alternative))
        for f, span in zip(findings, masked.spans, strict=True)
    )
    raised = tuple(replace(gates[base_gate(name)], id=name) for name in dict.fromkeys(f.gate for f in shown))
    return ApprovalQuestion(masked.text, mask(cwd), masked.mask(why), shown, raised)


def with_evidence(question: ApprovalQuestion, command: str, lines: Iterable[str]) -> ApprovalQuestion:
    """`command` is the original text, whose secrets the lines may repeat."""
    masked = mask_command(command)
    return msgspec.structs.replace(question, evidence=tuple(visible(masked.mask(line)) for line in lines))

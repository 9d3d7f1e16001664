"""Putting a question into the masked form in which it is stored and shown."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from interlock.model import fields
from interlock.model.decisions import base_gate
from interlock.model.evaluation import Evaluation
from interlock.model.gates import Gate
from interlock.model.prompts import (
    MAX_FINDINGS,
    MAX_OPTIONS,
    AckOption,
    AckQuestion,
    ApprovalQuestion,
)
from interlock.model.requests import Request, ToolCall
from interlock.model.visible import visible
from interlock.present.masking import mask, masked_call
from interlock.present.tool_calls import shown_arguments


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
    tool = diff = ""
    arguments: tuple[tuple[str, str], ...] = ()
    if isinstance(request.action, ToolCall):
        tool = mask(request.action.tool)
        arguments, diff = shown_arguments(request, call)
    return ApprovalQuestion(
        command=call.text,
        cwd=mask(request.cwd),
        why=call.mask(why),
        findings=tuple(call.finding(finding) for finding in evaluation.findings),
        gates=tuple(replace(gates[base_gate(name)], id=name) for name in raised),
        evidence=tuple(visible(call.mask(line)) for line in evaluation.evidence),
        description=call.mask(request.description),
        tool=tool,
        arguments=arguments,
        diff=diff,
    )

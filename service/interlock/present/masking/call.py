"""A call, and the remarks about it, as they may be stored and shown."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import msgspec

from interlock.model.evaluation import Evaluation
from interlock.model.findings import UNREADABLE, Finding
from interlock.model.prompts import BLANKS
from interlock.model.requests import Command, Request, ToolCall
from interlock.model.text import Span
from interlock.model.visible import abridged, visible
from interlock.present.masking.arguments import ArgumentMasker
from interlock.present.masking.command import hidden_in
from interlock.present.masking.spans import MaskedText, Spans, Values
from interlock.present.masking.text import secrets_in
from interlock.readers import tools
from interlock.readers.recording import recorded_effects

_LONGEST_SUMMARY = 400
_SHORTEST_REPEAT = 4
"""A shorter secret is not looked for in remarks, where it would be some other word."""


def mask(text: str) -> str:
    """Mask the secrets in prose."""
    return MaskedText(text, ((secret.start, secret.end) for secret in secrets_in(text))).text


class MaskedCall:
    text: str
    """The command without blanks at its ends or, for a tool call that carries none, the call on one line."""
    arguments: dict[str, Any]
    """A tool call's arguments."""

    def __init__(self, request: Request, evaluation: Evaluation) -> None:
        self._findings = evaluation.findings
        self._command: MaskedText | None = None
        self._indent = 0
        self.arguments = {}
        if isinstance(request.action, ToolCall):
            secrets = self._mask_tool_call(request, request.action, evaluation)
        else:
            secrets = self._mask_command(request, evaluation)
        # A password that is also the name of a database is still that name in a remark.
        repeats = {secret for secret in secrets if len(secret) >= _SHORTEST_REPEAT}
        self._secrets = Values(repeats - Values(repeats).found_in([self.text if self._command else ""]))
        if not self._command:
            self.text = self.without_repeats(self.text)

    @property
    def spans(self) -> tuple[Span, ...]:
        """The spans of the evaluation's findings, moved to point into `text`."""
        return tuple(self._moved(finding.span) for finding in self._findings)

    def mask(self, remark: str) -> str:
        """Mask a remark about the call, which may repeat its secrets out of context."""
        return mask(self.without_repeats(remark))

    def finding(self, finding: Finding) -> Finding:
        """A finding of the evaluation, masked, with its span pointing into `text`."""
        return replace(
            finding,
            span=self._moved(finding.span),
            reason=visible(self.mask(finding.reason)),
            alternative=self.mask(finding.alternative),
            act=self.mask(finding.act),
            script=finding.script and replace(finding.script, text=self.mask(finding.script.text)),
        )

    def without_repeats(self, text: str) -> str:
        return MaskedText(text, self._secrets.places_in(text)).text

    def _mask_command(self, request: Request, evaluation: Evaluation) -> set[str]:
        assert isinstance(request.action, Command)
        text = request.action.text
        findings = [*evaluation.findings, *evaluation.cleared, *evaluation.excepted, *evaluation.watched]
        # An ordinary command has not been read. It is shown when its caller declares a gate for it.
        effects = evaluation.effects or recorded_effects(request)
        held = Spans(finding.span for finding in findings)
        is_unreadable = any(finding.gate == UNREADABLE for finding in findings)
        hidden = hidden_in(text, effects, held, is_unreadable=is_unreadable)
        self._command = MaskedText(text, hidden.spans)
        self._indent = len(text) - len(text.lstrip(BLANKS))
        self.text = self._command.text.strip(BLANKS)
        return hidden.values

    def _mask_tool_call(self, request: Request, call: ToolCall, evaluation: Evaluation) -> set[str]:
        masker = ArgumentMasker(call.tool)
        self.arguments = masker.table(call.input)
        use = tools.use_of(request)
        if use.command:
            return masker.secrets | self._mask_command(use.command, evaluation)
        paths = dict.fromkeys(masker.text(effect.path) for effect in use.files)
        details = paths if paths and use.touches_only_files else _pairs(self.arguments)
        line = " ".join(f"{mask(call.tool)} {', '.join(details)}".split())
        self.text = abridged(line, _LONGEST_SUMMARY)
        return masker.secrets

    def _moved(self, span: Span) -> Span:
        if self._command is None:
            return 0, 0
        start, end = (
            min(max(index - self._indent, 0), len(self.text)) for index in self._command.moved(span)
        )
        return start, end


def masked_call(request: Request, evaluation: Evaluation) -> MaskedCall:
    return MaskedCall(request, evaluation)


def readable(value: Any) -> str:
    """Text as it is, and any other value as JSON."""
    return (
        value
        if isinstance(value, str)
        else msgspec.json.format(msgspec.json.encode(value), indent=0).decode()
    )


def _pairs(arguments: Mapping[str, Any]) -> Iterable[str]:
    return (f"{name}: {readable(value)}" for name, value in arguments.items())

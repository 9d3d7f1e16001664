"""Hide secrets from storage, logs and screens, without hiding what a command does.

A mask covers a literal value only. Where hiding a value could conceal a program or its target,
the reviewer's need to see it wins.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from interlock.model.evaluation import Evaluation
from interlock.model.findings import UNREADABLE, Finding
from interlock.model.prompts import BLANKS
from interlock.model.requests import Command, Request
from interlock.model.visible import visible
from interlock.present import secret_forms as forms
from interlock.present.secret_forms import Span, looks_random
from interlock.readers.shell.evaluate.reader import may_read_again

MASK = "[masked]"

_WORD = re.compile(r"\w+")
_RUNS_NEXT = re.compile(
    r"""(?:^|[\n;&|({`!]|\b(?:eval|exec|sudo|env|command|xargs|nohup|time|then|do|else|if|source|\w*sh)|-\w*c)"""
    r"""[\s'"]*\$?\{?\Z"""
)
# Shell text whose quoting is beyond doubt. Reading stops at anything else.
_PLAIN_TOKEN = re.compile(
    r"""(?P<space>[ \t]+|\\\n)|(?P<end>[\n;&|]+)"""
    r"""|(?!\#)(?P<word>(?:'[^']*+'|"(?:[^"`$\\]|\$(?![({\[]))*+"|\$(?=\w)|[^\s'"`$\\;&|<()])++)"""
)
_QUOTED = re.compile(r"'[^']*+'|\"[^\"]*+\"")
_QUOTED_VALUE = re.compile(r"""(?<==')[^'\n]{1,4096}+(?=')|(?<==")[^"$\n]{1,4096}+(?=")""")
_REST_OF_VALUE = re.compile(r"""(?:(?![;&,][\w.-]{1,64}=|\$\()[^\s'"`]){0,256}+""")
"""Up to a space, a quote, a substitution or the next setting."""


@dataclass(frozen=True, slots=True)
class MaskedCommand:
    text: str
    spans: tuple[Span, ...]
    """The spans that were passed in, moved to point into `text`."""
    secrets: frozenset[str]

    def mask(self, remark: str) -> str:
        """Mask a remark about the command, which may repeat its secrets out of context."""
        for secret in sorted(self.secrets, key=len, reverse=True)[:100]:
            if len(secret) >= 6:
                remark = remark.replace(secret, MASK)
        return mask(remark)


def mask(text: str) -> str:
    """Mask the secrets in prose."""
    if not forms.may_hold_secret(text):
        return text
    values = [*forms.assigned(text)]
    quoted = (found.span() for start, _ in values if (found := _QUOTED_VALUE.match(text, start)))
    # Nothing in prose runs, so a value goes on through the shell's operators, up to any punctuation.
    whole = (
        (start, start + len(text[start : _end_of_value(text, end)].rstrip(".,;:)]}")))
        for start, end in (*values, *forms.logins(text), *forms.labelled(text))
        if start < end
    )
    passwords = (span for span in forms.passwords_in_urls(text) if text[span[0]] != "$")
    return _cover(text, _merged([*forms.certain(text), *quoted, *whole, *passwords]))


def mask_command(command: str, offending: Sequence[Span] = (), *, opaque: bool = False) -> MaskedCommand:
    """Mask the secrets in a command, whose `offending` words the reviewer must be able to judge.

    An `opaque` command runs text that could not be resolved, which any word in it might become.
    """
    assigned, certain = [*forms.assigned(command)], [*forms.certain(command)]
    if assigned or certain or "://" in command:
        quotes = [*_quotes(command)]
        if not (opaque or may_read_again(command)):
            literal = [(start, end) for start, end, _ in quotes]
            assigned += _whole_values(command, assigned, literal)
            certain += _whole_values(command, [*forms.labelled(command)], literal)
            certain += _whole_values(command, [*forms.logins(command)], literal, are_words=True)
            passwords = forms.passwords_in_urls(command)
            certain += (span for span in passwords if _within(literal, span[0]))
        value_starts = {start for start, _ in assigned}
        assigned += ((start, end) for start, end, is_value in quotes if is_value and start in value_starts)
    if opaque:
        assigned = [(start, end) for start, end in assigned if looks_random(command[start:end])]
    hidden = _merged([*certain, *_not_acted_on(command, _merged(assigned), _merged(list(offending)))])
    starts = [start for start, _ in hidden]
    shifts = [0, *accumulate(len(MASK) - (end - start) for start, end in hidden)]

    def moved(index: int, is_end: bool) -> int:
        before = bisect_left(starts, index)
        if before and index < hidden[before - 1][1]:
            return starts[before - 1] + shifts[before - 1] + (len(MASK) if is_end else 0)
        return index + shifts[before]

    return MaskedCommand(
        _cover(command, hidden),
        tuple((moved(start, False), moved(end, True)) for start, end in offending),
        frozenset(command[start:end] for start, end in hidden),
    )


def _quotes(command: str) -> Iterator[tuple[int, int, bool]]:
    """The inside of each quote that surely expands nothing, and whether it is an assignment's whole value."""
    position, may_assign = 0, True
    while token := _PLAIN_TOKEN.match(command, position):
        position = token.end()
        if token["end"]:
            may_assign = True
        elif word := token["word"]:
            name, equals, value = word.partition("=")
            may_assign &= word in ("export", "env", "sudo") or bool(equals and name.isidentifier())
            for quote in _QUOTED.finditer(command, *token.span()):
                if quote[0][0] == "'" or "$" not in quote[0]:
                    is_value = may_assign and quote[0] == value and "\n" not in value
                    yield quote.start() + 1, quote.end() - 1, is_value


def _whole_values(
    command: str, values: list[Span], literal: list[Span], are_words: bool = False
) -> list[Span]:
    """In quotes that no shell reads again, a value goes on through the shell's operators.

    A program that is not known may run `'TOKEN=a;reboot'` or `'token=f(1)'`, but not `--token='a;reboot'`.
    """
    whole = ((start, _end_of_value(command, end)) for start, end in values if _within(literal, start))
    return [
        (start, end)
        for start, end in whole
        if are_words or command[start - 1] in "'\"" or not re.search("[;&|<>(]", command[start:end])
    ]


def _end_of_value(text: str, start: int) -> int:
    rest = _REST_OF_VALUE.match(text, start)
    return rest.end() if rest else start


def _not_acted_on(command: str, values: list[Span], offending: list[Span]) -> Iterator[Span]:
    """Drop each value whose variable the command goes on to run, or to use as a target."""
    if not values:
        return
    words = list(_WORD.finditer(command))
    starts = [word.start() for word in words]
    owners = [words[bisect_left(starts, start) - 1][0] for start, _ in values]
    names = set(owners)
    secret_places = _merged([*forms.places(command)])
    used, acted_on = set(), set()
    for word in words:
        start = word.start()
        if word[0] in names and not command.startswith("=", word.end()) and not _within(secret_places, start):
            used.add(word[0])
            if _within(offending, start) or _RUNS_NEXT.search(command[max(0, start - 64) : start]):
                acted_on.add(word[0])
    for name, (start, end) in zip(owners, values, strict=True):
        if name not in acted_on and (name not in used or looks_random(command[start:end])):
            yield start, end


def _within(spans: list[Span], index: int) -> bool:
    before = bisect_right(spans, index, key=lambda span: span[0])
    return before > 0 and index < spans[before - 1][1]


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        elif start < end:
            merged.append((start, end))
    return merged


def _cover(text: str, spans: list[Span]) -> str:
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    return MASK.join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


@dataclass(frozen=True, slots=True)
class MaskedCall:
    """A call as it may be stored and shown."""

    text: str
    spans: tuple[Span, ...]
    """The spans of the evaluation's findings, moved to point into `text`."""
    _command: MaskedCommand
    _moved: dict[Span, Span]

    def mask(self, remark: str) -> str:
        return self._command.mask(remark)

    def finding(self, finding: Finding) -> Finding:
        script = finding.script and replace(finding.script, text=self.mask(finding.script.text))
        return replace(
            finding,
            span=self._moved[finding.span],
            reason=visible(self.mask(finding.reason)),
            alternative=self.mask(finding.alternative),
            act=self.mask(finding.act),
            script=script,
        )


def masked_call(request: Request, evaluation: Evaluation) -> MaskedCall:
    action = request.action
    text = action.text if isinstance(action, Command) else action.tool
    lead = len(text) - len(text.lstrip(BLANKS))
    text = text.strip(BLANKS)
    findings = [*evaluation.findings, *evaluation.cleared, *evaluation.excepted, *evaluation.watched]
    spans = [(max(0, f.span[0] - lead), max(0, min(len(text), f.span[1] - lead))) for f in findings]
    masked = mask_command(text, spans, opaque=any(f.gate == UNREADABLE for f in findings))
    moved = {finding.span: span for finding, span in zip(findings, masked.spans, strict=True)}
    return MaskedCall(masked.text, masked.spans[: len(evaluation.findings)], masked, moved)

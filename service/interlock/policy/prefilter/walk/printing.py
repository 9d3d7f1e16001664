"""What a plain pipeline prints, by the reader's own account of each program."""

from __future__ import annotations

import re
from itertools import product

from msgspec import Struct

from interlock.model.effects import Step
from interlock.model.facts import Question
from interlock.model.text import arg
from interlock.policy.prefilter.doubt import DoubtError
from interlock.policy.prefilter.plain_text import words_of
from interlock.policy.prefilter.walk.values import Values
from interlock.readers.invocation import Invocation, Site
from interlock.readers.limits import LimitError
from interlock.readers.programs.outputs import output
from interlock.readers.shell.scope import Scope

_DISCARDED_ERRORS = re.compile(r" 2>(?:&1| ?/dev/null) *\Z")
_NOT_WORDS = re.compile(r">(?:&| ?/dev/null)|[ =:]~")
"""Any other redirect, and a tilde that is not for the home folder."""
_MOST_RUNS = 32
_NOWHERE = (0, 0)


class Stage(Struct):
    """One command of a pipeline."""

    program: str
    arguments: Values
    source: Stage | None
    """The stage whose output it reads."""


class Printer(Struct):
    site: Site
    folders: list[str]
    """Each that the pipeline may run in."""
    sees_disk: bool

    def lines(self, stage: Stage) -> list[str]:
        """Each line that the pipeline which ends in `stage` may print."""
        return [line for text, _ in self._runs(stage) for line in text.removesuffix("\n").split("\n")]

    def texts(self, stage: Stage) -> list[str]:
        """Each text that a `$(...)` round that pipeline may stand for."""
        return [text.rstrip("\n") for text, _ in self._runs(stage)]

    def _runs(self, stage: Stage) -> list[tuple[str, Invocation]]:
        """For each way in which a stage may be run: what it prints, and that run."""
        inputs = self._runs(stage.source) if stage.source else [None]
        variants = stage.arguments()
        if len(inputs) * len(variants) * len(self.folders) > _MOST_RUNS:
            raise DoubtError
        runs = {}
        for fed, arguments, folder in product(inputs, variants, self.folders):
            invocation = self._invocation(stage.program, arguments, folder)
            if fed:
                invocation.stdin, invocation.upstream = fed[0], fed[1].argv
            try:
                runs[output(invocation), arguments] = invocation
            except LimitError:
                raise DoubtError from None
        return [(text, invocation) for (text, _), invocation in runs.items()]

    def _invocation(self, program: str, arguments: str, folder: str) -> Invocation:
        arguments = _DISCARDED_ERRORS.sub("", arguments)
        if _NOT_WORDS.search(arguments):
            raise DoubtError
        argv = [arg(word, _NOWHERE) for word in (program, *words_of(arguments))]
        scope = Scope()
        scope.set("PWD", folder)
        return Invocation(program, argv, None, [], "", scope, {}, self.site, Step(), self._ask)

    def _ask(self, _: Question) -> None:
        if self.sees_disk:
            raise DoubtError

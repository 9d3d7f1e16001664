"""Which of a step's detours count, given the folders that earlier steps have made and taken away."""

import posixpath
import re

from msgspec.structs import replace

from interlock.model.detours import Detour
from interlock.model.effects import Access, Run, Step
from interlock.model.paths import is_within, lineage, resolve
from interlock.policy.examination import Act

_NOT_THERE = ""
"""As `Detour.missing`, it says that the detour may be taken whatever the disk shows."""


def step_of(act: Act) -> Step | None:
    """None for text that cannot be read."""
    if act.run:
        return act.run.step
    return act.files[0].step if act.files else None


class Detours:
    """Acts are given to it in their order."""

    def __init__(self) -> None:
        self._made: set[str] = set()
        self._removed: set[str] = set()

    def note(self, act: Act) -> None:
        for effect in act.files:
            if effect.access in (Access.DELETE, Access.MOVE):
                self._removed.add(effect.path)
                self._made.discard(effect.path)
        if act.run and act.run.program == "mkdir":
            self._note_mkdir(act.run)

    def _note_mkdir(self, run: Run) -> None:
        """Without `-p`, a path of several parts may fail for want of its parent."""
        makes_parents = any(re.fullmatch(r"-\w*p\w*|--parents", word) for word in run.argv)
        for word in run.argv[1:]:
            folder = resolve(run.cwd, word)
            if makes_parents:
                self._made.update(lineage(folder))
            elif posixpath.dirname(folder) in self._made or is_within(run.cwd, posixpath.dirname(folder)):
                self._made.add(folder)

    def of(self, act: Act) -> list[Detour]:
        step = step_of(act)
        detours = [detour for detour in step.detours if detour.missing not in self._made] if step else []
        if not self._removed:
            return detours
        return [
            each if self._removed.isdisjoint(lineage(each.missing)) else replace(each, missing=_NOT_THERE)
            for each in detours
        ]

"""Assessing what an act deletes and overwrites, whether by a program, a redirect or a file tool."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import product

import msgspec

from interlock.model.detours import Detour
from interlock.model.effects import Access, FileEffect, Run
from interlock.model.facts import Loss, PathLoss
from interlock.model.paths import basename, is_temp, is_within, lineage, resolve
from interlock.model.stakes import Stake
from interlock.model.text import FOUND, UNKNOWN, Span, escape_globs, pattern_of, with_pattern
from interlock.policy.examination import Act
from interlock.policy.unknown_programs import TAKES_TEXT
from interlock.policy.weighing.assessment import Assessment
from interlock.policy.weighing.paths import known_part, live_pattern
from interlock.policy.weighing.plan import UNKNOWN_TARGET
from interlock.policy.weighing.sight import ASSUMED_FOLDER, Sight
from interlock.readers.programs.access.conventions import likely_writes
from interlock.readers.programs.access.links import REPLACE_LINKS

_FINDS_NO_CONTENT = "(empty)"
_SOME_MATCH = re.compile(r"\(\w+\)")
"""How a search marks names that it picks by something other than a glob."""


def destroyed_by(act: Act) -> list[FileEffect]:
    return [effect for effect in act.files if effect.access in (Access.DELETE, Access.OVERWRITE)]


def assess_files(act: Act, assessment: Assessment) -> None:
    sight = assessment.sight
    _assess_all(destroyed_by(act), act.run, assessment)
    if assessment.losses and sight.cwd_is_assumed:
        assessment.doubts.append(ASSUMED_FOLDER)
        assessment.take_precaution(sight.project)
        _save_namesakes(destroyed_by(act), assessment)
    if act.run and act.run.program not in TAKES_TEXT and not act.run.step.is_remote:
        _save_likely_writes(act.run, assessment)
    _save_sources(act, assessment)


def _save_sources(act: Act, assessment: Assessment) -> None:
    """An undo puts an overwritten file back, so the one that was moved onto it must go back too."""
    moved = [each for each in act.files if each.access is Access.MOVE and not each.step.is_remote]
    named = tuple(str(each.path) for each in moved if _is_one_known_path(each.path))
    many = [each for each in moved if not _is_one_known_path(each.path)]
    if any(loss.files for _, loss in assessment.losses):
        assessment.stakes.append(Stake(named))
        _assess_all(many, act.run, assessment)
    elif named and act.run is None:  # A tool's move is two acts, and the next one is what overwrites.
        assessment.add(PathLoss(named[0]), Loss(rest=Stake(named)))
    if act.run is None or destroyed_by(act):
        for effect in many:  # Files that a loop or a search moves may each land on the one before.
            assessment.take_precaution(_folder_for_precaution(effect, assessment.sight))


def _save_namesakes(effects: list[FileEffect], assessment: Assessment) -> None:
    """The shell may be in any folder of the project, and a precaution leaves out large ignored files."""
    sight = assessment.sight
    for effect in effects:
        name = basename(effect.path)
        if sight.can_look_at(sight.project) and _is_one_known_path(effect.path):
            namesakes = PathLoss(sight.project, "", escape_globs(name), True, spares_temp=sight.spares_temp)
            _save_if_possible(namesakes, assessment)


def _save_likely_writes(run: Run, assessment: Assessment) -> None:
    sight = assessment.sight
    for path, reaches_ignored in likely_writes(run):
        place = known_part(path) or sight.project
        if sight.doubt(place, run.step):
            place = sight.project
        if place == path:
            _save_if_possible(PathLoss(path, follows_link=True, spares_temp=sight.spares_temp), assessment)
        if not (sight.spares_temp and is_temp(place)):
            assessment.take_precaution(place, reaches_ignored)


def _save_if_possible(question: PathLoss, assessment: Assessment) -> None:
    """Save what may not be lost at all, so that a failure to save it holds nothing."""
    if loss := assessment.look_up(question):
        assessment.stakes.append(msgspec.structs.replace(loss.stake, is_certain=False))


def assess_moved_files(act: Act, assessment: Assessment) -> None:
    """Save what an act moves to where a later step destroys it."""
    _assess_all([effect for effect in act.files if effect.access is Access.MOVE], act.run, assessment)


def assess_detours(act: Act, detours: Iterable[Detour], assessment: Assessment) -> None:
    """Save what the act destroys where it runs if an earlier `cd` has failed."""
    sight = assessment.sight
    for effect, detour in product(destroyed_by(act), detours):
        there = replace(effect, path=detour.moved(effect.path))
        question = _question(there, str(there.path), effect.access is Access.OVERWRITE, sight)
        if question and not sight.doubt(question.place, effect.step):
            _assess(there, msgspec.structs.replace(question, unless_folder=detour.missing), assessment)
        elif not effect.step.is_remote:
            assessment.take_precaution(sight.project)


def _is_one_known_path(path: str) -> bool:
    return UNKNOWN not in path and not live_pattern(path)


def _assess_all(effects: list[FileEffect], run: Run | None, assessment: Assessment) -> None:
    typed_paths = _typed_paths(run)
    replaces_links = run is not None and run.program in REPLACE_LINKS
    for effect in effects:
        if run is None and effect.access is Access.DELETE:  # A tool may take a whole folder unasked.
            effect = replace(effect, is_recursive=True)
        typed_path = typed_paths.get((effect.path.span, effect.path), effect.path)
        follows_link = effect.access is Access.OVERWRITE and not replaces_links
        _assess(effect, _question(effect, typed_path, follows_link, assessment.sight), assessment)


def _assess(effect: FileEffect, question: PathLoss | None, assessment: Assessment) -> None:
    sight = assessment.sight
    if effect.step.is_remote and not is_within(effect.path, sight.project):
        return  # Only a container's mount leads from there into the project.
    if effect.path.endswith(FOUND + _FINDS_NO_CONTENT):
        return
    doubt = sight.doubt(question.place, effect.step) if question else UNKNOWN_TARGET
    if question is None or doubt:
        assessment.doubts.append(doubt)
        if folder := _folder_for_precaution(effect, sight):
            assessment.take_precaution(folder)
    elif (loss := assessment.look_up(question)) is not None:
        assessment.add(question, loss)
    elif not assessment.is_pending and is_within(effect.path, sight.project):
        assessment.take_precaution(sight.project)


def _question(effect: FileEffect, typed_path: str, follows_link: bool, sight: Sight) -> PathLoss | None:
    """None if it is not known which files are meant."""
    path = effect.path
    marker = next((each for each in (FOUND, "**/") if each in pattern_of(path)), "")
    if marker:
        top = with_pattern(path.partition(marker)[0], pattern_of(path).partition(marker)[0], path.span)
        name = pattern_of(path).rpartition(marker)[2].partition("/")[0]
        if UNKNOWN in top + name or _SOME_MATCH.fullmatch(name) or not top.endswith("/"):
            return None
        return PathLoss(str(top), live_pattern(top), name or "*", True, spares_temp=sight.spares_temp)
    if UNKNOWN in path:
        return None
    pattern = live_pattern(path)
    place = path if pattern else typed_path
    return PathLoss(
        place, pattern, "", effect.is_recursive, follows_link, sight.spares_temp, sight.globs_match_hidden
    )


def _typed_paths(run: Run | None) -> dict[tuple[Span, str], str]:
    """The paths that were typed with `..` or a last slash, as typed. After a link, those lead elsewhere."""
    if run is None:
        return {}
    words = (word for word in run.argv[1:] if ".." in word or word.endswith(("/", "/.")))
    return {(word.span, resolve(run.cwd, word)): posixpath.join(run.cwd, word) for word in words}


def _folder_for_precaution(effect: FileEffect, sight: Sight) -> str:
    folder = known_part(effect.path)
    if folder == effect.path:
        folder = posixpath.dirname(folder)
    if sight.spares_temp and is_temp(folder):
        return ""
    if sight.doubt(folder, effect.step) or is_within(sight.project, folder):
        return sight.project
    return folder


class LaterLosses:
    """The places that the steps still to come destroy. Acts are added from the last to the first."""

    def __init__(self) -> None:
        self.has_any = False
        self._destroyed: set[str] = set()
        self._holding_destroyed: set[str] = set()

    def add(self, effects: list[FileEffect]) -> None:
        for effect in effects:
            self.has_any = True
            if path := known_part(effect.path):
                self._destroyed.add(path)
                self._holding_destroyed.update(lineage(path))

    def reach_what_is_moved(self, act: Act) -> bool:
        if not any(effect.access is Access.MOVE for effect in act.files):
            return False
        destinations = [known_part(each.path) for each in act.files if each.access is not Access.MOVE]
        return any(
            path in self._holding_destroyed or not self._destroyed.isdisjoint(lineage(path))
            for path in destinations
        )

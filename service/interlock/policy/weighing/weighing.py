"""Going through a call's acts, and gathering what each puts at stake into the evaluation."""

import hashlib
from collections.abc import Container, Iterator
from dataclasses import replace

from interlock.model.effects import Access, Effect, Run
from interlock.model.evaluation import ORDINARY, Evaluation
from interlock.model.facts import Branch, CurrentBranch, FileText, StashLoss, Text, total_stake
from interlock.model.findings import UNREADABLE, Finding
from interlock.model.gates import Tier
from interlock.model.requests import Command
from interlock.model.stakes import Stake
from interlock.model.text import cover
from interlock.policy.examination import Act, Examination
from interlock.policy.policy import Policy
from interlock.policy.weighing import file_acts, push_acts
from interlock.policy.weighing.assessment import CLEARABLE_GATES, DESTRUCTIVE_RESET, DISCARD_WORK, Assessment
from interlock.policy.weighing.detours import Detours, step_of
from interlock.policy.weighing.evidence import evidence, exposure, reworded
from interlock.policy.weighing.git_acts import GitAct
from interlock.policy.weighing.operands import read_stash
from interlock.policy.weighing.push_acts import PROTECTED_BRANCH, REMOTE_GATES
from interlock.policy.weighing.sight import Sight
from interlock.policy.weighing.subcommands import planner_for
from interlock.policy.weighing.timeline import Timeline
from interlock.readers.programs.git.pushes import is_push


def weigh(examination: Examination, policy: Policy) -> Evaluation:
    try:
        weighing = _Weighing(examination, policy)
        for acts in _by_reading(examination.acts):
            weighing.add_reading(acts)
        return weighing.result()
    except Exception as error:  # A fault here must stop the call, not pass it unsaved.
        findings = [finding for act in examination.acts for finding in act.findings]
        reason = f"weighing what it would lose failed with {type(error).__name__}"
        findings.append(Finding(UNREADABLE, Tier.HARD, (0, 0), reason, "bash SCRIPT_FILE"))
        return Evaluation(_in_order(findings), tuple(_effects(examination.acts)))


class _Weighing:
    def __init__(self, examination: Examination, policy: Policy) -> None:
        self._examination = examination
        self._policy = policy
        self._sees_disk = examination.facts is not None
        self._sight = Sight(examination)
        self._timeline = Timeline([], self._sight)
        self._findings: list[Finding] = []
        self._cleared: list[Finding] = []
        self._stakes: list[Stake] = []
        self._rest: list[Stake] = []
        """What is worth saving only if something else is."""
        self._evidence: dict[tuple[str, ...], None] = {}
        """The lines for each act that is stopped. A loop may repeat them."""
        self._reasons_for_clearing: dict[tuple[str, ...], None] = {}
        self._exposure: set[str] = set()
        self._stopped_git_folder = ""
        self._detours = Detours()

    def add_reading(self, acts: list[Act]) -> None:
        self._timeline, self._detours = Timeline(acts, self._sight), Detours()
        for position, act in enumerate(acts):
            self._add(position, act)

    def _add(self, position: int, act: Act) -> None:
        run = act.run
        if act.findings and run and run.program == "git" and not self._sight.git_doubt(run):
            self._stopped_git_folder = self._stopped_git_folder or run.cwd
        if run and is_push(run):
            self._add_push(position, run, act.findings)
        elif self._sees_disk:
            self._add_local(position, act)
            self._detours.note(act)
        else:
            self._findings += act.findings

    def _add_local(self, position: int, act: Act) -> None:
        is_gated = _raises(act, CLEARABLE_GATES)
        assessment = self._assess(position, act, is_gated)
        findings = list(act.findings)
        loses_files = any(loss.files for _, loss in assessment.losses)
        if act.run and assessment.is_disguised_discard and loses_files and not is_gated:
            reason = "it names a path here, not a branch, and overwrites uncommitted changes to it"
            findings += self._raise(DISCARD_WORK, act.run, reason, "git stash push -- PATH")

        cleared = [each for each in findings if self._may_be_cleared(each) and assessment.clears(each.gate)]
        standing = [each for each in findings if each not in cleared]
        self._cleared += cleared
        self._findings += (reworded(each, assessment) for each in standing)
        is_only_a_precaution = bool(assessment.doubts) and not (findings or loses_files)
        self._stakes.append(assessment.stake(is_certain=not is_only_a_precaution))
        self._rest += (loss.rest for _, loss in assessment.losses)
        if standing:
            self._report(assessment, may_reassure=is_gated)
        elif cleared:
            self._reasons_for_clearing[tuple(evidence(assessment, may_reassure=True))] = None

    def _assess(self, position: int, act: Act, is_gated: bool) -> Assessment:
        run, sight = act.run, self._sight
        planner = planner_for(run, is_gated) if run else None
        detours = self._detours.of(act) if planner or file_acts.destroyed_by(act) else []
        assessment = Assessment(sight)
        if run and planner and not sight.git_doubt(run):
            assessment = GitAct(position, run, planner, is_gated, self._timeline, sight).assess(detours)
        elif run and is_gated:
            assessment.doubts.append(sight.git_doubt(run) or "no look at the disk shows what it acts on")
            if not run.step.is_remote:
                assessment.take_precaution(sight.project)
        file_acts.assess_files(act, assessment)
        file_acts.assess_detours(act, detours, assessment)
        if run and file_acts.destroyed_by(act) and self._timeline.visitors_of(run):
            assessment.take_precaution(sight.project)
        return assessment

    def _may_be_cleared(self, finding: Finding) -> bool:
        return self._policy.disk.clear and finding.tier is not Tier.DENY

    def _add_push(self, position: int, run: Run, findings: list[Finding]) -> None:
        patterns = self._policy.protected_branches
        if not (findings or patterns):
            return
        if self._sees_disk:
            run = self._timeline.filled(run)
        found = push_acts.destinations(run, self._timeline.before(position, run), self._sight)
        # A standing approval covers a push only to the branches that the reviewer saw.
        names = ", ".join(dict.fromkeys(each.name for each in found))
        is_known = bool(found) and all(each.is_known for each in found)
        findings = [
            replace(each, act=f"{each.act} to {names}" if each.act and is_known else "") for each in findings
        ]
        if reason := push_acts.why_protected(found, patterns):
            alternative = "git push origin HEAD:refs/heads/NEW_BRANCH"
            findings += self._raise(PROTECTED_BRANCH, run, reason, alternative)
        self._findings += findings
        if not (findings and self._sees_disk):
            return
        self._exposure.update(f"push {each.name if each.is_known else 'anywhere'}" for each in found)
        if any(each.gate in REMOTE_GATES for each in findings):
            self._report(push_acts.assess_push(run, found, self._sight), may_reassure=True)

    def _raise(self, gate_id: str, run: Run, reason: str, alternative: str) -> list[Finding]:
        """A finding that no rule can make, unless its gate is off."""
        gate = self._policy.gates.get(gate_id)
        if gate is None or gate.tier is Tier.OFF:
            return []
        action = self._examination.request.action
        length = len(action.text) if isinstance(action, Command) else 0
        start, end = cover(*run.argv)
        span = (min(start, length), min(end, length))
        return [Finding(gate.id, gate.tier, span, reason, alternative, run.step.script, gate.layer)]

    def _report(self, assessment: Assessment, may_reassure: bool) -> None:
        self._evidence[tuple(evidence(assessment, may_reassure))] = None
        self._exposure.update(exposure(assessment))

    def _stake_in_transit(self) -> Stake:
        """What one step moves, or takes out of the stash, and a later one may destroy where it lands."""
        assessment = Assessment(self._sight)
        later = file_acts.LaterLosses()
        precedes_discard = False
        for act in reversed(self._examination.acts):
            run = act.run
            if later.reach_what_is_moved(act) or precedes_discard:
                file_acts.assess_moved_files(act, assessment)
            if later.has_any and run and _pops_stash(run) and not self._sight.git_doubt(run):
                assessment.save(StashLoss(run.cwd))
            if later.has_any and run and run.program == "git" and run.operands[:1] == ["mv"]:
                assessment.take_precaution(self._sight.project)
            later.add([effect for effect in act.files if effect.access not in (Access.READ, Access.EDIT)])
            precedes_discard |= _raises(act, (DISCARD_WORK, DESTRUCTIVE_RESET))
            later.has_any |= _raises(act, CLEARABLE_GATES)
        return assessment.stake()

    def _branch(self) -> str:
        folder = self._stopped_git_folder or self._examination.request.cwd or self._sight.project
        answer = self._sight.ask(CurrentBranch(folder)) if self._sight.can_look_at(folder) else None
        return answer.name if isinstance(answer, Branch) else ""

    def result(self) -> Evaluation:
        examination = self._examination
        stake = total_stake([*self._stakes, self._stake_in_transit()] if self._sees_disk else [])
        if stake.paths and stake.is_certain:
            stake = total_stake([stake, *self._rest])
        findings = _in_order(self._findings)
        # In a loop, the same words may be cleared in one turn and stand in another.
        stopped = {(finding.gate, finding.span[0]) for finding in findings}
        cleared = _in_order([each for each in self._cleared if (each.gate, each.span[0]) not in stopped])
        excepted = _in_order([finding for act in examination.acts for finding in act.excepted])
        if not (findings or cleared or excepted or examination.questions) and stake.is_empty:
            return ORDINARY
        branch = self._branch() if findings else ""
        lines = self._evidence if findings else self._reasons_for_clearing
        return Evaluation(
            findings,
            tuple(_effects(examination.acts)),
            tuple(examination.questions),
            cleared=cleared,
            excepted=excepted,
            stake=stake,
            evidence=tuple(line for of_one_act in lines for line in of_one_act),
            exposure=frozenset({*self._exposure, *_script_keys(examination)} if findings else ()),
            branch=branch,
        )


def _by_reading(acts: list[Act]) -> list[list[Act]]:
    """The acts of a second way to read the text do not come after those of the first, but instead of them."""
    readings: dict[int, list[Act]] = {}
    reading = 0
    for act in acts:
        if step := step_of(act):
            reading = step.reading
        readings.setdefault(reading, []).append(act)
    return list(readings.values())


def _raises(act: Act, gates: Container[str]) -> bool:
    """An excepted finding counts, since what its act would lose is still saved."""
    return any(each.gate in gates for each in (*act.findings, *act.excepted))


def _pops_stash(run: Run) -> bool:
    return run.program == "git" and run.operands[:1] == ["stash"] and read_stash(run)[0] in ("pop", "branch")


def _effects(acts: list[Act]) -> Iterator[Effect]:
    for act in acts:
        if act.run:
            yield act.run
        yield from act.files


def _script_keys(examination: Examination) -> Iterator[str]:
    """An approval does not survive a change to a script that was read."""
    for question, answer in (examination.facts or {}).items():
        if isinstance(question, FileText) and isinstance(answer, Text) and answer.text is not None:
            content = f"{question.place}\0{answer.text}".encode(errors="backslashreplace")
            yield f"script {hashlib.sha256(content).hexdigest()}"


def _in_order(findings: list[Finding]) -> tuple[Finding, ...]:
    """One finding of each gate at each place, in the order of the text. A loop repeats its findings.

    Where the repeats are different acts, the one that is kept names none, so no standing approval covers it.
    """
    first: dict[tuple[str, int], Finding] = {}
    for finding in findings:
        key = (finding.gate, finding.span[0])
        if first.setdefault(key, finding).act != finding.act:
            first[key] = replace(first[key], act="")
    return tuple(sorted(first.values(), key=lambda finding: finding.span))

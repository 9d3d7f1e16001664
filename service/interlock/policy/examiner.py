"""Running the rules over everything that a call would do."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from interlock.model.effects import Access, FileEffect, Run
from interlock.model.facts import Answer, Facts, Question
from interlock.model.findings import UNREADABLE, Finding
from interlock.model.gates import Gate, Tier
from interlock.model.requests import Command, Request, ToolCall
from interlock.model.text import DOWNLOADED, FOUND, SETUP, UNKNOWN, Arg, Span, cover
from interlock.policy import unknown_programs
from interlock.policy.describing import describe
from interlock.policy.examination import Act, Examination
from interlock.policy.folder_contents import listed_files_removed
from interlock.policy.rule_set import RuleSet
from interlock.policy.rules import UNKNOWN_PROGRAM
from interlock.policy.standing import act_of_file_effect, act_of_run, act_of_tool_call
from interlock.policy.tool_matching import covers_tool_call, reason_to_stop
from interlock.readers.invocation import Invocation, Launch
from interlock.readers.limits import LimitError, NotQuickError
from interlock.readers.programs.access import file_effects
from interlock.readers.programs.access.links import Links, effects_on_other_names
from interlock.readers.programs.command_line import CommandLine
from interlock.readers.programs.git.outputs import overwritten_outputs
from interlock.readers.programs.git.reading import Git, is_git
from interlock.readers.programs.options import Options, Parsed
from interlock.readers.reading import read_command, read_tool_call
from interlock.readers.stand_ins import stand_in

_LONGEST_QUICK_TEXT = 16_384
"""Agents often write files of 10,000 characters with a heredoc, which is quick to read."""
_REDIRECTS = ("<", ">")
_UNPARSED = Options()
"""The table of a command line whose options no rule looks at."""


def examine(
    rules: RuleSet, gates: Mapping[str, Gate], request: Request, facts: Facts | None, quick: bool = False
) -> Examination:
    """Read a call and match the rules. What cannot be read, for whatever cause, raises a gate too."""
    examiner = _Examiner(rules, gates, Examination(request, facts))
    examiner.read(quick)
    return examiner.examination


class _Examiner:
    """The `Inspector` to which the readers report."""

    def __init__(self, rules: RuleSet, gates: Mapping[str, Gate], examination: Examination) -> None:
        self.examination = examination
        self._rules = rules
        self._gates = gates
        self._action = examination.request.action
        self._text = self._action.text if isinstance(self._action, Command) else ""
        """The command being read. For a tool call, it is the one that the call carries."""
        self._git = Git(examination.ask)
        self._links = Links()
        self._is_partly_unread = False

    def read(self, quick: bool) -> None:
        try:
            self._read(quick)
        except NotQuickError:
            raise
        except LimitError as error:
            self.unreadable((0, len(self._text)), str(error), "bash SCRIPT_FILE")
        except Exception as error:  # A fault in a reader or a rule must stop the call, not pass it.
            reason = f"reading it failed with {type(error).__name__}"
            self.unreadable((0, len(self._text)), reason, "bash SCRIPT_FILE")
        if self._is_partly_unread:
            self._deny_what_is_named()

    def _read(self, quick: bool) -> None:
        request: Request | None = self.examination.request
        if isinstance(self._action, ToolCall):
            self._match_tool_rules(self._action)
            request = read_tool_call(self.examination.request, self, quick)
        if request is None:
            return
        assert isinstance(request.action, Command)
        self.examination.request, self._text = request, request.action.text
        if quick and len(self._text) > _LONGEST_QUICK_TEXT:
            raise NotQuickError
        for script in read_command(request, self, quick):
            if self._rules.named_in(script):
                self.unreadable(
                    script.span, "it is not valid bash, and it names a guarded act", "bash -n FILE"
                )

    def _match_tool_rules(self, call: ToolCall) -> None:
        for rule in self._rules.tool_rules:
            if reason := reason_to_stop(rule, call):
                alternative = next(iter(rule.alternatives().values()))
                self.raise_gate(rule.gate, (0, 0), reason, alternative, act_of_tool_call(call))

    def _deny_what_is_named(self) -> None:
        """An approval of text that was not read must not carry a denied act past its gate."""
        raised = {finding.gate for act in self.examination.acts for finding in act.findings}
        for rule in self._rules.named_in(self._text):
            if rule.gate not in raised and self._gates[rule.gate].tier is Tier.DENY:
                raised.add(rule.gate)
                reason = "it cannot be read in full, and it has the words of an act that this gate denies"
                self.raise_gate(rule.gate, (0, len(self._text)), reason, "bash SCRIPT_FILE")

    # What follows is what `Inspector` describes.

    @property
    def sees_disk(self) -> bool:
        return self.examination.facts is not None

    def ask(self, question: Question) -> Answer | None:
        return self.examination.ask(question)

    def inspect(self, invocation: Invocation) -> Sequence[Launch]:
        program = invocation.program
        if UNKNOWN in program:
            return self._inspect_unknown(invocation)
        act, launches = self._match(invocation)
        self.examination.acts.append(act)
        if launches or program in self._rules.index:
            return launches
        return unknown_programs.wrapped_git(program, invocation.argv)

    def note(self, run: Run) -> None:
        self.examination.shell_work.append(run)

    def touch(self, effect: FileEffect) -> None:
        invocation = stand_in(effect, self.examination.request)
        command_line = self._command_line(invocation)
        linked = effects_on_other_names([effect], command_line, self.ask) if self.sees_disk else ()
        act = self._act(command_line, [effect, *linked])
        act.run = None
        words = "" if effect.step.is_remote else act_of_file_effect(effect)
        act.findings = [replace(finding, act=words) for finding in act.findings]
        self.examination.acts.append(act)

    def unreadable(self, span: Span, reason: str, alternative: str) -> None:
        self._is_partly_unread = True
        self.raise_gate(UNREADABLE, span, reason, alternative)

    def raise_gate(self, gate: str, span: Span, reason: str, alternative: str, act: str = "") -> None:
        raised = self._gates[gate]
        if raised.tier is Tier.OFF:
            return
        span = (min(span[0], len(self._text)), min(span[1], len(self._text)))
        finding = Finding(gate, raised.tier, span, reason, alternative, layer=raised.layer, act=act)
        if self._excepts_tool_call(gate):
            self.examination.acts.append(Act(None, excepted=[finding]))
        else:
            self.examination.acts.append(Act(None, findings=[finding]))

    def _match(self, invocation: Invocation) -> tuple[Act, Sequence[Launch]]:
        """What one run does and raises, and the commands that it runs if it is git."""
        if not is_git(invocation.program):
            command_line = self._command_line(invocation)
            return self._act(command_line, self._files(command_line)), ()
        git_line, launches = self._git.read(invocation)
        if git_line is None:
            return Act(invocation.run()), launches
        for effect in overwritten_outputs(git_line):
            self.touch(effect)
        return self._act(git_line, []), () if git_line.parsed.is_on("--help") else launches

    def _files(self, command_line: CommandLine) -> list[FileEffect]:
        files = list(file_effects(command_line))
        files += list(self._links.effects_through(files, command_line))
        self._links.note(command_line)
        if self.sees_disk:
            files += list(effects_on_other_names(files, command_line, self.ask))
            for effect in listed_files_removed(command_line.invocation, self._rules.all_paths[Access.DELETE]):
                self.touch(effect)
        return files

    def _command_line(self, invocation: Invocation) -> CommandLine:
        program = "mkfs" if invocation.program.startswith("mkfs.") else invocation.program
        args = invocation.argv[1:]
        if program in _REDIRECTS or program not in self._rules.index:
            return CommandLine(program, _UNPARSED, Parsed(operands=args), invocation)
        table = self._rules.table(program)
        return CommandLine(program, table, table.parse(args), invocation)

    def _act(self, command_line: CommandLine, files: list[FileEffect]) -> Act:
        run = command_line.run()
        act = Act(run, files)
        guarded = self._rules.may_be_guarded(files, command_line.invocation.site.home)
        for matcher in self._rules.candidates(command_line.program, command_line.parsed):
            if matcher.paths and not guarded:
                continue
            gate = self._gates[matcher.rule.gate]
            if gate.tier is Tier.OFF and gate.id != UNREADABLE:
                continue
            causes = matcher.causes(command_line, guarded)
            if not causes or (run.step.script and not _is_definite(gate, causes)):
                continue
            self._is_partly_unread |= gate.id == UNREADABLE
            if gate.tier is Tier.OFF:
                continue
            words = "" if gate.id == UNREADABLE else act_of_run(run, files, self.examination.acts)
            finding = describe(matcher.rule, gate, command_line, causes, self._text, words)
            is_excepted = any(exception.covers(command_line, gate.id) for exception in self._rules.exceptions)
            if is_excepted or self._excepts_tool_call(gate.id):
                act.excepted.append(finding)
            else:
                act.findings.append(finding)
        return act

    def _excepts_tool_call(self, gate: str) -> bool:
        call = self._action
        if not isinstance(call, ToolCall):
            return False
        return any(covers_tool_call(exception, call, gate) for exception in self._rules.tool_exceptions)

    def _inspect_unknown(self, invocation: Invocation) -> Sequence[Launch]:
        """A program whose name is not known is unreadable only if it could plausibly be a guarded act."""
        argv = invocation.argv
        if SETUP in argv[0]:
            return ()
        act, _ = self._match(invocation.as_program(UNKNOWN_PROGRAM))
        self.examination.acts.append(act)
        if act.findings:
            return ()
        if invocation.step.script:  # In a script on disk, only a definite finding counts.
            return unknown_programs.likely_launches(argv)
        if unknown_programs.hides_everything(argv):
            self.unreadable(cover(*argv), "it runs text that it does not show", "echo THE_COMMAND_IN_FULL")
            return ()
        for guess in unknown_programs.likely_programs(argv):
            if findings := self._match(invocation.as_program(guess))[0].findings:
                worst = next((each for each in findings if each.tier is Tier.DENY), findings[0])
                reason = f"its program is not known, and if it is {guess}, {worst.reason}"
                self.unreadable(cover(*argv), reason, worst.alternative)
                if worst.tier is Tier.DENY:
                    self.raise_gate(worst.gate, cover(*argv), reason, worst.alternative)
                return ()
        return unknown_programs.likely_launches(argv)


def _is_definite(gate: Gate, causes: list[Arg]) -> bool:
    """Whether a finding rests on text that is known."""
    if gate.id == UNREADABLE:
        return False
    return any(UNKNOWN not in cause.replace(FOUND, "").replace(DOWNLOADED, "") for cause in causes)

"""Running the rules over everything that a call would do."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from interlock.model.effects import FileEffect
from interlock.model.facts import Answer, Facts, Question
from interlock.model.findings import UNREADABLE, Finding
from interlock.model.gates import Gate, Tier
from interlock.model.paths import project_of
from interlock.model.requests import Command, Request
from interlock.model.text import SETUP, UNKNOWN, Arg, Span, Unresolved, arg, cover, is_unknown
from interlock.policy.describing import describe
from interlock.policy.examination import Act, Examination
from interlock.policy.rule_set import RuleSet
from interlock.policy.rules import UNKNOWN_PROGRAM
from interlock.readers.invocation import MOUNTS, Invocation, Launch
from interlock.readers.limits import LimitError, NotQuickError
from interlock.readers.programs.access import file_effects
from interlock.readers.programs.command_line import CommandLine
from interlock.readers.programs.git.reading import Git, is_git
from interlock.readers.programs.options import Options, Parsed
from interlock.readers.shell.evaluate.reader import is_modelled, read
from interlock.readers.shell.parse.syntax import Word

_NO_TABLE = Options()
_SHORT_NAMES = {"tf": "terraform", "kube": "kubectl"} | dict.fromkeys(
    ("docker_compose", "compose", "dc"), "docker-compose"
)
_RM_FLAGS = ("-rf", "-fr", "-Rf")
_NAMED_FOR = re.compile(r"(.*?)(?:_(?:bin|cmd|exe|path|cli))?")
_TAKES_TEXT = frozenset(
    ": [ test echo printf ag ack man info tldr whatis apropos help which whereis type hash logger say wall"
    " banner figlet cowsay notify-send yes touch mkdir ls pgrep history claude codex gemini"
    " grep egrep fgrep rg cat".split()
)


def examine(
    rules: RuleSet, gates: Mapping[str, Gate], request: Request, facts: Facts | None, quick: bool = False
) -> Examination:
    """Read a call and match the rules. What cannot be read, for whatever cause, raises a gate too."""
    examiner = _Examiner(rules, gates, Examination(request, facts))
    examiner.read(quick)
    return examiner.examination


class _Examiner:
    def __init__(self, rules: RuleSet, gates: Mapping[str, Gate], examination: Examination) -> None:
        self.examination = examination
        self._rules = rules
        self._gates = gates
        self._request = request = examination.request
        self._command = request.action.text if isinstance(request.action, Command) else ""
        self._project = project_of(request.project or request.cwd)
        self.git = Git(examination.ask)

    def read(self, quick: bool) -> None:
        rules, whole = self._rules, (0, len(self._command))
        try:
            if not isinstance(self._request.action, Command):
                raise LimitError("it is a tool call")
            for script in read(self._command, self._request, self, quick):
                cwd = self._request.cwd
                if rules.rule_screen.meets_a_need(script) and not rules.screen.is_ordinary(script, cwd):
                    reason = "it is not valid bash, and it names a guarded act"
                    self.unreadable(script.span, reason, "bash -n FILE")
        except NotQuickError:
            raise
        except LimitError as error:
            self.unreadable(whole, str(error), "bash SCRIPT_FILE")
        except Exception as error:  # A fault in a rule must stop the command, not pass it.
            self.unreadable(whole, f"reading it failed with {type(error).__name__}", "bash SCRIPT_FILE")

    @property
    def sees_disk(self) -> bool:
        return self.examination.facts is not None

    def ask(self, question: Question) -> Answer | None:
        return self.examination.ask(question)

    def touch(self, effect: FileEffect) -> None:
        self.examination.acts.append(Act(None, [effect]))

    def ignores(self, words: list[Word], cwd: str) -> bool:
        rules, (program, *args) = self._rules, words
        assert isinstance(program, Arg)
        if program == "git":
            return (
                bool(args)
                and isinstance(args[0], Arg)
                and args[0] in rules.idle_git_verbs
                and self.git.is_unset
            )
        if program in _TAKES_TEXT and program not in rules.index:
            return True
        texts = [word for word in words if isinstance(word, Arg)]
        if len(texts) < len(words):
            return False
        if program in rules.file_programs:
            return not rules.path_screen.meets_a_need(" ".join(texts), cwd)
        return program not in rules.index and program != "hub" and "git" not in args

    def ignores_files(self, code: str, cwd: str) -> bool:
        return not self._rules.path_screen.meets_a_need(f"tee {code}", cwd)

    def inspect(self, invocation: Invocation) -> Sequence[Launch]:
        program, argv = invocation.program, invocation.argv
        if UNKNOWN in program:
            return self._unknown_program(invocation)
        act, launches = self._match(invocation)
        self.examination.acts.append(act)
        # A wrapper that no table knows still shows itself by putting git straight after its own options.
        if "git" in argv[1:] and not (
            program in _TAKES_TEXT or program in self._rules.index or is_modelled(program)
        ):
            at = argv.index(arg("git", (0, 0)), 1)
            if all(word.startswith("-") for word in argv[1:at]):
                return [Launch(argv[at:])]
        return launches

    def _match(self, invocation: Invocation) -> tuple[Act, Sequence[Launch]]:
        program = invocation.program
        launches: Sequence[Launch] = ()
        skips_paths = False
        if is_git(program):
            command_line, launches = self.git.read(invocation)
            if command_line is None:
                return Act(invocation.run()), launches
        else:
            program = "mkfs" if program.startswith("mkfs.") else program
            if program not in self._rules.index:
                return Act(invocation.run()), ()
            skips_paths = program in self._rules.path_programs and self._names_no_path(invocation)
            if skips_paths and program in self._rules.file_programs:
                return Act(invocation.run()), ()
            options = self._rules.tables.get(program, _NO_TABLE)
            args = invocation.argv[1:]
            parsed = Parsed(operands=args) if program in ("<", ">") else options.parse(args)
            command_line = CommandLine(program, options, parsed, invocation)

        by_word, parsed = self._rules.index.get(command_line.program, {}), command_line.parsed
        matchers = by_word.get("", [])
        for at, word in enumerate(parsed.operands):
            matchers = matchers + by_word.get(word.lower() or " ", [])
            if at not in parsed.doubtful:
                break
        # Only programs with subcommands are sure to stop at it: BSD rm does not.
        if "--help" in parsed.given:
            matchers, launches = [matcher for matcher in matchers if not matcher.rule.subcommand], ()
        act = Act(command_line.run(), list(file_effects(command_line)))
        for matcher in matchers:
            gate = self._gates[matcher.rule.gate]
            if gate.tier is Tier.OFF or (skips_paths and matcher.paths):
                continue
            if causes := matcher.causes(command_line, self._project):
                finding = describe(matcher.rule, gate, command_line, causes, self._command)
                if any(exemption.covers(command_line, gate.id) for exemption in self._rules.exemptions):
                    act.excepted.append(finding)
                else:
                    act.findings.append(finding)
        return act, launches

    def _names_no_path(self, invocation: Invocation) -> bool:
        """A short cut past the rules that are about certain files."""
        words = " ".join([invocation.program, *invocation.argv[1:]])
        return not (invocation.env(MOUNTS) or self._rules.path_screen.meets_a_need(words, invocation.cwd))

    def _unknown_program(self, invocation: Invocation) -> Sequence[Launch]:
        """It is unreadable only if it could plausibly be a guarded act."""
        head, *args = argv = invocation.argv
        if SETUP in head:
            return ()
        act, _ = self._match(replace(invocation, program=UNKNOWN_PROGRAM))
        self.examination.acts.append(act)
        if act.findings:
            return ()
        is_one_word = isinstance(head, Unresolved) and head.quoted
        if is_unknown(head) and all(map(is_unknown, args)) and not is_one_word:
            self.unreadable(cover(*argv), "it runs text that it does not show", "echo THE_COMMAND_IN_FULL")
            return ()

        named = _NAMED_FOR.fullmatch(head.name.lower()) if isinstance(head, Unresolved) else None
        hint = _SHORT_NAMES.get(named[1], named[1]) if named else ""
        guesses = (
            [hint] if not args or UNKNOWN in args[0] else [hint, "rm" if args[0] in _RM_FLAGS else "git"]
        )
        for guess in guesses:
            if findings := self._match(replace(invocation, program=guess))[0].findings:
                reason = f"its program is not known, and if it is {guess}, {findings[0].reason}"
                self.unreadable(cover(*argv), reason, findings[0].alternative)
                return ()
        if "py" in hint and not is_modelled(hint):
            hint = "python"
        elif not is_modelled(hint) and args[1:] and re.fullmatch(r"-[a-z]*c", args[0]) and " " in args[1]:
            hint = "sh"
        if is_modelled(hint):  # `"$PYTHON" -c ...`
            return [Launch([arg(hint, head.span), *args])]
        return [Launch(args)] if args and not args[0].startswith(("-", UNKNOWN)) else ()  # `$SUDO git ...`

    def unreadable(self, span: Span, reason: str, alternative: str) -> None:
        tier = self._gates[UNREADABLE].tier
        if tier is not Tier.OFF:
            length = len(self._command)
            span = (min(span[0], length), min(span[1], length))
            self.examination.acts.append(
                Act(None, findings=[Finding(UNREADABLE, tier, span, reason, alternative)])
            )

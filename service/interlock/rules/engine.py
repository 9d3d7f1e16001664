"""Running a set of rules over everything that a command would run."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain

from interlock.rules.calls import Call
from interlock.rules.describing import describe
from interlock.rules.git.options import BUILTINS, SUBCOMMANDS
from interlock.rules.git.reading import Aliases, Git, is_git
from interlock.rules.matching import ExemptionMatcher, RuleMatcher
from interlock.rules.model import UNKNOWN_PROGRAM, Exemption, Match, Rule
from interlock.rules.needs import reader_needs, rule_needs
from interlock.rules.screen import Screen
from interlock.shell.invocation import MOUNTS, Invocation, Launch
from interlock.shell.limits import LimitError, NotQuickError
from interlock.shell.options import Options, Parsed
from interlock.shell.paths import project_of
from interlock.shell.reader import is_modelled, read
from interlock.shell.syntax import Word
from interlock.shell.text import SETUP, UNKNOWN, Arg, Span, Unresolved, arg, cover, is_unknown

UNREADABLE = "shell.unreadable"

_MOST_SUBJECTS = 16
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


class RuleSet:
    """Rules, exceptions and option tables, indexed. It is immutable, and so safe to share between threads."""

    def __init__(self, rules: Iterable[Rule], exemptions: Iterable[Exemption], tables: Mapping[str, Options]):
        matchers = [RuleMatcher(rule) for rule in rules]
        self._needs = {matcher: list(rule_needs(matcher, tables)) for matcher in matchers}
        self.screen = Screen([*reader_needs(), *chain(*self._needs.values())])
        self.tables = tables
        self.exemptions = [ExemptionMatcher(exemption) for exemption in exemptions]
        index: dict[str, dict[str, list[RuleMatcher]]] = defaultdict(lambda: defaultdict(list))
        for matcher in matchers:
            firsts = {word.lower() for words in matcher.shape.subcommands for word in words[0].split("|")}
            keys = firsts if firsts and not re.search(r"[*?[]", "".join(firsts)) else {""}
            for program in matcher.programs:
                for key in keys:
                    index[program.lower()][key].append(matcher)
        self.index = {program: dict(by_word) for program, by_word in index.items()}
        """By program, then by the first word of the subcommand; empty for rules that fix none."""
        git_rules = self.index.get("git", {})
        sees_every_verb = any(each.rule.check != "unknown-verb" for each in git_rules.get("", ()))
        self.idle_git_verbs = set() if sees_every_verb else BUILTINS - {*git_rules, *SUBCOMMANDS, "bisect"}
        self.path_programs = {name for each in matchers if each.paths for name in each.programs}
        self.file_programs = index.keys() - {
            name for each in matchers if not each.paths for name in each.programs
        }
        """Those, such as `cat`, whose rules are all about certain files."""

    @cached_property
    def rule_screen(self) -> Screen:
        return Screen([*chain(*self._needs.values())])

    @cached_property
    def path_screen(self) -> Screen:
        return Screen([*chain(*(needs for matcher, needs in self._needs.items() if matcher.paths))])

    def matches(
        self, command: str, cwd: str = "", aliases: Aliases | None = None, quick: bool = False
    ) -> list[Match]:
        """Every gate that `command` raises. What cannot be read, for whatever cause, raises one too."""
        return _Reading(self, cwd, aliases or {}).run(command, quick)

    def alias_folders(self, command: str, cwd: str, quick: bool = False) -> set[str]:
        reading = _Reading(self, cwd, {})
        reading.run(command, quick)
        return reading.git.alias_folders


class _Reading:
    def __init__(self, rules: RuleSet, cwd: str, aliases: Aliases) -> None:
        self._rules = rules
        self._command = ""
        self._cwd = cwd
        self._project = project_of(cwd)
        self.git = Git(aliases)
        self._matches: dict[tuple[str, int], Match] = {}

    def run(self, command: str, quick: bool) -> list[Match]:
        self._command = command
        rules, whole = self._rules, (0, len(command))
        try:
            for script in read(command, self._cwd, self, quick):
                if rules.rule_screen.meets_a_need(script) and not rules.screen.is_ordinary(script, self._cwd):
                    reason = "it is not valid bash, and it names a guarded act"
                    self._unreadable(script.span, reason, "bash -n FILE")
        except NotQuickError:
            raise
        except LimitError as error:
            self._unreadable(whole, str(error), "bash SCRIPT_FILE")
        except Exception as error:  # A fault in a rule must stop the command, not pass it.
            self._unreadable(whole, f"reading it failed with {type(error).__name__}", "bash SCRIPT_FILE")
        # An unfinished heredoc or quote gains a last newline that the command does not have.
        return [
            replace(match, span=(min(match.span[0], whole[1]), whole[1]))
            if match.span[1] > whole[1]
            else match
            for match in self._matches.values()
        ]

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
        matches, launches = self._match(invocation)
        for match in matches:
            first = self._matches.setdefault(place := (match.gate, match.span[0]), match)
            if first is not match and len(first.subjects) < _MOST_SUBJECTS:
                self._matches[place] = replace(first, subjects=first.subjects + match.subjects)
        # A wrapper that no table knows still shows itself by putting git straight after its own options.
        if "git" in argv[1:] and not (
            program in _TAKES_TEXT or program in self._rules.index or is_modelled(program)
        ):
            at = argv.index(arg("git", (0, 0)), 1)
            if all(word.startswith("-") for word in argv[1:at]):
                return [Launch(argv[at:])]
        return launches

    def _match(self, invocation: Invocation) -> tuple[list[Match], Sequence[Launch]]:
        program = invocation.program
        launches: Sequence[Launch] = ()
        skips_paths = False
        if is_git(program):
            call, launches = self.git.read(invocation)
            if call is None:
                return [], launches
        else:
            program = "mkfs" if program.startswith("mkfs.") else program
            if program not in self._rules.index:
                return [], ()
            skips_paths = program in self._rules.path_programs and self._names_no_path(invocation)
            if skips_paths and program in self._rules.file_programs:
                return [], ()
            options = self._rules.tables.get(program, _NO_TABLE)
            args = invocation.argv[1:]
            parsed = Parsed(operands=args) if program in ("<", ">") else options.parse(args)
            call = Call(program, options, parsed, invocation)

        by_word, parsed = self._rules.index.get(call.program, {}), call.parsed
        matchers = by_word.get("", [])
        for at, word in enumerate(parsed.operands):
            matchers = matchers + by_word.get(word.lower() or " ", [])
            if at not in parsed.doubtful:
                break
        # Only programs with subcommands are sure to stop at it: BSD rm does not.
        if "--help" in parsed.given:
            matchers, launches = [matcher for matcher in matchers if not matcher.rule.subcommand], ()
        return [
            describe(matcher.rule, call, causes, self._command)
            for matcher in matchers
            if not (skips_paths and matcher.paths)
            and (causes := matcher.causes(call, self._project))
            and not any(exemption.covers(call, matcher.rule.gate) for exemption in self._rules.exemptions)
        ], launches

    def _names_no_path(self, invocation: Invocation) -> bool:
        """A short cut past the rules that are about certain files."""
        words = " ".join([invocation.program, *invocation.argv[1:]])
        return not (invocation.env(MOUNTS) or self._rules.path_screen.meets_a_need(words, invocation.cwd))

    def _unknown_program(self, invocation: Invocation) -> Sequence[Launch]:
        """It is unreadable only if it could plausibly be a guarded act."""
        head, *args = argv = invocation.argv
        if SETUP in head:
            return ()
        if matches := self._match(replace(invocation, program=UNKNOWN_PROGRAM))[0]:
            self._matches |= {(match.gate, match.span[0]): match for match in matches}
            return ()
        is_one_word = isinstance(head, Unresolved) and head.quoted
        if is_unknown(head) and all(map(is_unknown, args)) and not is_one_word:
            self._unreadable(cover(*argv), "it runs text that it does not show", "echo THE_COMMAND_IN_FULL")
            return ()

        named = _NAMED_FOR.fullmatch(head.name.lower()) if isinstance(head, Unresolved) else None
        hint = _SHORT_NAMES.get(named[1], named[1]) if named else ""
        guesses = (
            [hint] if not args or UNKNOWN in args[0] else [hint, "rm" if args[0] in _RM_FLAGS else "git"]
        )
        for guess in guesses:
            if matches := self._match(replace(invocation, program=guess))[0]:
                reason = f"its program is not known, and if it is {guess}, {matches[0].reason}"
                self._unreadable(cover(*argv), reason, matches[0].alternative)
                return ()
        if "py" in hint and not is_modelled(hint):
            hint = "python"
        elif not is_modelled(hint) and args[1:] and re.fullmatch(r"-[a-z]*c", args[0]) and " " in args[1]:
            hint = "sh"
        if is_modelled(hint):  # `"$PYTHON" -c ...`
            return [Launch([arg(hint, head.span), *args])]
        return [Launch(args)] if args and not args[0].startswith(("-", UNKNOWN)) else ()  # `$SUDO git ...`

    def _unreadable(self, span: Span, reason: str, alternative: str) -> None:
        self._matches.setdefault((UNREADABLE, span[0]), Match(UNREADABLE, span, reason, alternative))

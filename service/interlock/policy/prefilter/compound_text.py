"""Flattening text with loops, variables and substitutions into plain commands that do at least as much.

Nothing is evaluated. Every literal that a variable could come to hold goes into one pool, and a command
that expands anything is taken to be given the whole pool. That is sound only for programs whose rules are
all about paths, and only while no new name can be pieced together. Anything else raises `NotPlainError`.
"""

import re
import shlex
from dataclasses import dataclass, field
from itertools import takewhile

from interlock.model.text import Arg
from interlock.policy.prefilter.plain_text import PlainCommand, plain_command
from interlock.policy.prefilter.programs import Profiles
from interlock.readers.limits import Budget, LimitError, NotQuickError
from interlock.readers.shell.evaluate.reader import USUAL_VARIABLES
from interlock.readers.shell.parse import syntax
from interlock.readers.shell.parse.script import parse_text

_MOST_NESTED_LOOPS = 2
_GAP = "\0"
"""It stands in a word where an expansion was."""
_JOINED_EXPANSION = re.compile(rf"[^\s/=:]{_GAP}|{_GAP}[^\s/=:]")
"""An expansion that is only a part of a name, as in `${base}.pem`."""
_PROGRAM = re.compile(r"[\w./+-]+|\[|:")
_SHELL_OPTIONS = re.compile(r"(?:[-+][euxo]+|pipefail)")
_SHELLS_OWN = frozenset({*USUAL_VARIABLES, "HOME", "PWD", "OLDPWD", "CDPATH", "argv"})
"""Variables whose assignment changes how later words are read."""
_ONLY_STEER = frozenset({"break", "continue", "exit"})
_PASS_WORDS_ON = frozenset(
    "echo cat git gh go jq ls find grep rg head tail wc sort uniq cut tr date pwd mktemp true".split()
)
"""Programs of whose output the readers know no name that their arguments do not spell out."""


class NotPlainError(Exception):
    """The text must be read in full."""


@dataclass(slots=True)
class _Draft:
    """A command whose expansions are left out."""

    program: str
    words: list[str]
    expands: bool
    writes: bool = False
    reads: bool = False
    heredoc: str = ""
    is_piped: bool = False
    """Whether another program may feed it."""


def flattened_commands(text: str, home: str, profiles: Profiles) -> list[PlainCommand]:
    try:
        script = parse_text(text, 0, Budget(quick=True), is_zsh=False)
    except (LimitError, NotQuickError):
        raise NotPlainError from None
    if script.is_malformed or script.zsh_may_differ:
        raise NotPlainError
    flattener = _Flattener(home)
    flattener.add(script.node, is_piped=False)
    return flattener.commands(profiles)


@dataclass(slots=True)
class _Flattener:
    home: str
    drafts: list[_Draft] = field(default_factory=list)
    pool: list[str] = field(default_factory=list)
    pool_is_whole: bool = True
    """False once a variable may hold a name that the pool lacks."""
    exports: bool = False
    captures_output: bool = False
    loops: int = 0

    def commands(self, profiles: Profiles) -> list[PlainCommand]:
        if self.captures_output:
            for draft in self.drafts:
                self._pool_output(draft)
        pool = _as_arguments(self.pool)
        return [self._command(draft, pool, profiles) for draft in self.drafts]

    def _pool_output(self, draft: _Draft) -> None:
        self.pool += [*draft.words, draft.heredoc]
        has_escape = draft.program == "echo" and any("\\" in word for word in draft.words)
        if draft.program not in _PASS_WORDS_ON or has_escape or draft.writes:
            self.pool_is_whole = False

    def _command(self, draft: _Draft, pool: str, profiles: Profiles) -> PlainCommand:
        arguments = _as_arguments(draft.words)
        profile = profiles.of(draft.program)
        literal_start = _as_arguments(list(takewhile(lambda word: _GAP not in word, draft.words)))
        if not profile.ignores_values(literal_start) or draft.writes or draft.reads:
            if draft.expands and not profile.cares_only_for_paths:
                raise NotPlainError
            if draft.expands or self.exports:
                if not self.pool_is_whole:
                    raise NotPlainError
                arguments += pool
        return plain_command(
            draft.program,
            arguments,
            draft.heredoc,
            is_piped=draft.is_piped,
            reads=draft.reads,
            writes=draft.writes,
        )

    def add(self, node: syntax.Node, is_piped: bool) -> None:
        match node:
            case syntax.Command():
                self._add_command(node, is_piped)
            case syntax.Pipeline([first, *rest]):
                self.add(first, is_piped)
                self._add_each(rest, is_piped=True)
            case syntax.Condition(words):
                self._texts(words)
            case syntax.For(_, words, body):
                self._assign(node.names, words)
                self._add_loop([body], is_piped)
            case syntax.While(condition, body):
                self._add_loop([condition, body], is_piped)
            case syntax.Redirected(body, redirects):
                self._add_command(syntax.Command([], [Arg("true")], redirects), is_piped)
                self.add(body, is_piped=True)
            case _:
                self._add_each(_parts_of(node), is_piped)

    def _add_each(self, nodes: list[syntax.Node], is_piped: bool) -> None:
        for node in nodes:
            self.add(node, is_piped)

    def _add_loop(self, nodes: list[syntax.Node], is_piped: bool) -> None:
        self.loops += 1
        if self.loops > _MOST_NESTED_LOOPS:
            raise NotPlainError
        start = len(self.drafts)
        self._add_each(nodes, is_piped)
        turn = self.drafts[start:]
        if any(draft.program == "cd" or draft.writes for draft in turn):  # One turn would affect the next.
            raise NotPlainError
        self.loops -= 1

    def _add_command(self, command: syntax.Command, is_piped: bool) -> None:
        for assignment in command.assignments:
            if assignment.appends or assignment.index or isinstance(assignment.value, list):
                raise NotPlainError
            self._assign([assignment.name], [assignment.value])
            self.exports = self.exports or bool(command.words)
        program, *words = command.words or [Arg("true")]
        if not (isinstance(program, Arg) and _PROGRAM.fullmatch(program)):
            raise NotPlainError
        if self._add_builtin(program, words):
            program, words = Arg("true"), []
        draft = _Draft(program, self._texts(words), _expands(words), is_piped=is_piped)
        for redirect in command.redirects:
            self._add_redirect(draft, redirect)
        self.drafts.append(draft)

    def _add_builtin(self, name: str, words: list[syntax.Word]) -> bool:
        """Whether `name` is one of the few builtins that are understood here."""
        if name == "export":
            self.exports = True
            self._assign([syntax.literal(word).partition("=")[0] for word in words], words)
        elif name == "read":
            self.captures_output = True
            self._assign([syntax.literal(word) for word in words if word != "-r"], [])
        elif name == "set":
            return all(isinstance(word, Arg) and _SHELL_OPTIONS.fullmatch(word) for word in words)
        elif name == "printf" and words and syntax.literal(words[0])[:1] not in ("-", ""):
            self.pool_is_whole = False
            self._texts(words)
        elif name in _ONLY_STEER:
            self._texts(words)
        else:
            return False
        return True

    def _add_redirect(self, draft: _Draft, redirect: syntax.Redirect) -> None:
        (target,) = self._texts([redirect.target])
        expands = _expands([redirect.target])
        if redirect.operator in ("<<", "<<-", "<<<"):
            draft.heredoc += f"{target}\n"
            draft.is_piped = draft.is_piped or expands
        elif redirect.operator not in (">", ">>", "&>", "<"):
            raise NotPlainError
        elif target != "/dev/null" or expands:
            if draft.expands and draft.program != "echo":
                raise NotPlainError
            draft.words.append(target)
            draft.expands = draft.expands or expands
            draft.reads = draft.reads or redirect.operator == "<"
            draft.writes = draft.writes or redirect.operator != "<"

    def _assign(self, names: list[str], values: list[syntax.Word]) -> None:
        for name in names:
            if name in _SHELLS_OWN or name.startswith("GIT_") or not name.isidentifier():
                raise NotPlainError
        texts = self._texts(values)
        self.pool += texts
        self.pool += (f"{name}=" for name in names)
        self.pool += (text.partition("=")[2] for text in texts if "=" in text)

    def _texts(self, words: list[syntax.Word]) -> list[str]:
        """Each word, with a gap for each expansion. Substitutions are added as commands."""
        return [word if isinstance(word, Arg) else self._text(word.parts) for word in words]

    def _text(self, parts: list[syntax.Part]) -> str:
        pieces = []
        for part in parts:
            if isinstance(part, syntax.Text):
                if not part.quoted and "{" in part.value:
                    raise NotPlainError
                pieces.append(part.value)
            else:
                pieces.append(self._expansion(part))
        text = "".join(pieces)
        if _JOINED_EXPANSION.search(text):
            self.pool_is_whole = False
        return self.home + text[1:] if text == "~" or text.startswith("~/") else text

    def _expansion(self, part: syntax.Parameter | syntax.Substitution | syntax.Arithmetic) -> str:
        if isinstance(part, syntax.Substitution) and part.delivery is syntax.Delivery.TEXT:
            self.captures_output = True
            self.add(part.body, is_piped=True)
            return _GAP
        if not isinstance(part, syntax.Parameter) or part.prefix or part.index or part.operator:
            raise NotPlainError
        if part.name in ("OLDPWD", "_"):
            self.pool_is_whole = False
        return {"HOME": self.home, "PWD": "."}.get(part.name) or _usual_value(part.name) or _GAP


def _parts_of(node: syntax.Node) -> list[syntax.Node]:
    match node:
        case syntax.Sequence(items):
            return items
        case syntax.AndOr(first, rest):
            return [first, *(each for _, each in rest)]
        case syntax.Subshell(body) | syntax.Background(body) | syntax.Negated(body):
            return [body]
        case syntax.Branch(arms, otherwise):
            return [*(each for arm in arms for each in arm), otherwise]
    raise NotPlainError


def _expands(words: list[syntax.Word]) -> bool:
    templates = (word for word in words if isinstance(word, syntax.Template))
    return any(not isinstance(part, syntax.Text) for word in templates for part in word.parts)


def _usual_value(name: str) -> str:
    choices = USUAL_VARIABLES.get(name)
    return " ".join(choices[0]) if choices else ""


def _as_arguments(words: list[str]) -> str:
    """Words as plain text. A word with a gap counts both as its pieces and, the gap being empty, as one."""
    pieces = []
    for word in words:
        pieces += [*word.split(_GAP), word.replace(_GAP, "")] if _GAP in word else [word]
    return "".join(f" {shlex.quote(piece)}" for piece in pieces if piece)

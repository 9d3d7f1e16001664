"""Cutting a script into simple commands and an outline of the structure around them.

Both parsers misread words, redirects and heredocs, so neither is shown one. The outline has `c`
for each simple command: `cd x && if git diff --quiet >log; then make; fi` is `c && if c ; then c ; fi`.
"""

import re

from interlock.model.text import UNKNOWN, arg
from interlock.readers.shell.parse import grammar
from interlock.readers.shell.parse.commands import BLANKS, CommandReader
from interlock.readers.shell.parse.syntax import (
    NOTHING,
    Command,
    For,
    Function,
    Node,
    Parameter,
    Redirected,
    Template,
    Word,
)
from interlock.readers.shell.parse.words import literal

_END = r"(?=(?:\\\n)*(?:[ \t\n;&|<>()]|\Z))"
_TOKEN = re.compile(
    BLANKS.pattern
    + r"(?:(?P<operator>;;&?|;&|&&|\|\||\|&|[;|()\n]|&(?!>)|\Z)"
    + r"|(?P<keyword>if|then|elif|else|fi|while|until|do|done|for|select|case|esac"
    + r"|function|time|coproc|[{}!]|\[\[)"
    + f"{_END}|)"
)
_IN = re.compile(rf"(?:\s|\\\n)*in{_END}")
_NAME = re.compile(r"\w+")
_PARENTHESES = re.compile(r"[ \t]*\([ \t]*\)")
_TIME_OPTIONS = re.compile(rf"(?:[ \t]+-p{_END})?(?:[ \t]+--{_END})?")
_TIME_PROGRAM = re.compile(r"[ \t]+-")
_COPROC_NAME = re.compile(r"[ \t]+\w+[ \t]+(?=[{(]|(?:if|while|until|for|case)\s)")
_TEST_END = re.compile(rf"\]\]{_END}")
_PATTERN_END = re.compile(r"\)")
_DEFAULT_ARM = re.compile(r"\(?\*[ \t]*\)")
_ESAC = re.compile(rf"esac{_END}")
_SEMICOLON = re.compile(r"[ \t]*;?")

_OPENS = {"if", "do", "{", "("}
_IN_CASE = (["case"], ["case default"])
_CLOSES = {"fi", "done", "}", ")"}


class Scanner(CommandReader):
    def script(self, parenthesised: bool = False) -> Node:
        if not parenthesised:
            return _Outline(self, parenthesised).read()
        waiting, self.heredocs = self.heredocs, []  # Their bodies start after the substitution.
        with self.budget:
            script = _Outline(self, parenthesised).read()
        self.heredocs += waiting
        return script


class _Outline:
    __slots__ = ("_leaves", "_open", "_parenthesised", "_reader", "_tokens")

    def __init__(self, reader: Scanner, parenthesised: bool) -> None:
        self._reader = reader
        self._parenthesised = parenthesised
        self._tokens: list[str] = []
        self._leaves: list[Node] = []
        """What each `c` stands for."""
        self._open: list[str] = []

    def read(self) -> Node:
        reader = self._reader
        while token := reader.match(_TOKEN):
            operator, keyword = token["operator"], token["keyword"]
            if keyword:
                self._keyword(keyword)
            elif operator is None:
                self._command()
            elif not operator or (operator == ")" and self._parenthesised and "(" not in self._open):
                reader.malformed |= self._parenthesised and not operator
                break
            else:
                self._operator(operator)
        script = grammar.parse(self._tokens, self._leaves, reader.budget)
        if script is None:
            reader.malformed = True
            return grammar.unordered(self._leaves)
        return script

    def _add(self, token: str, leaf: Node | None = None) -> None:
        self._tokens.append(token)
        if leaf is not None:
            self._leaves.append(leaf)
        elif token in _OPENS:
            self._open.append(token)
            self._reader.budget.check_depth(len(self._open))
        elif token in _CLOSES and self._open:
            self._open.pop()

    def _test(self, words: list[Word]) -> None:
        """Add words that are expanded and not run."""
        self._add("c", Command([], [arg(":", self._reader.span(0, 0)), *words], []))

    def _command(self) -> None:
        reader = self._reader
        command = reader.command()
        previous = self._tokens[-1] if self._tokens else ""
        if not command.words and (previous == "c" or previous in _CLOSES):
            self._add("| c", Redirected(NOTHING, command.redirects))  # The grammar joins it to its owner.
        elif len(command.words) == 1 and reader.match(_PARENTHESES):
            self._add("c ( )", Function(literal(command.words[0]), NOTHING))
        else:
            self._add("c", command)

    def _operator(self, operator: str) -> None:
        reader = self._reader
        if operator == "\n":
            reader.at -= 1
            reader.newline(self._parenthesised)
            if self._tokens and self._tokens[-1] != "\n":
                self._add("\n")
        elif operator == "(":
            reader.at -= 1
            if arithmetic := self._arithmetic():
                self._test([arithmetic])
            else:
                reader.at += 1
                self._add("(")
        elif operator in (";;", ";&", ";;&") and self._open[-1:] in _IN_CASE:
            self._case_arm(excludes=operator == ";;" and self._open[-1] == "case")
        else:
            self._add("|" if operator == "|&" else operator)

    def _keyword(self, keyword: str) -> None:
        reader = self._reader
        match keyword:
            case "for" | "select":
                self._for()
            case "case":
                self._case()
            case "esac" if self._open[-1:] in _IN_CASE:
                self._add("\n fi \n")
                self._add("}")
            case "[[":
                self._test(reader.words_until(_TEST_END))
            case "function":
                reader.match(BLANKS)
                self._add("c ( )", Function(literal(reader.word()), NOTHING))
                reader.match(_PARENTHESES)
            case "time":
                start = reader.at - len(keyword)
                reader.match(_TIME_OPTIONS)
                if reader.match(_TIME_PROGRAM):  # Other options belong to the program of that name.
                    reader.at = start
                    self._command()
            case "coproc":
                reader.match(_COPROC_NAME)
            case "!":
                pass
            case _:
                self._add(keyword)

    def _arithmetic(self) -> Template | None:
        start = self._reader.at
        arithmetic = self._reader.arithmetic()
        return Template([arithmetic], self._reader.span(start, self._reader.at)) if arithmetic else None

    def _for(self) -> None:
        reader = self._reader
        reader.match(BLANKS)
        start = reader.at
        words: list[Word]
        if arithmetic := self._arithmetic():
            name, words = "_", [arithmetic, arg(UNKNOWN, arithmetic.span)]
        else:
            name = found[0] if (found := reader.match(_NAME)) else "_"
            arguments = Template([Parameter("@", quoted=True)], reader.span(start, reader.at))
            words = reader.command(assigns=False).words if reader.match(_IN) else [arguments]
        reader.match(_SEMICOLON)
        self._add("for v in c ;", For(name, words, NOTHING))

    def _case(self) -> None:
        """bashlex cannot read `case`, so it is outlined as a group that holds `if`s."""
        reader = self._reader
        reader.match(BLANKS)
        self._add("{")
        self._open[-1] = "case"
        self._test([reader.word()])
        self._add("\n if c", NOTHING)  # An empty arm, so that each real one can start by ending another.
        self._add("; then c", NOTHING)
        reader.malformed |= not reader.match(_IN)
        self._case_arm(excludes=False)

    def _case_arm(self, excludes: bool) -> None:
        """`excludes` says whether the next arm can run only if those before it have not."""
        reader = self._reader
        while reader.match(BLANKS) and reader.newline(self._parenthesised):
            pass
        if reader.match(_ESAC):
            self._keyword("esac")
        elif excludes and reader.match(_DEFAULT_ARM):
            self._open[-1] = "case default"
            self._add("\n else c \n", NOTHING)
        else:
            self._open[-1] = "case"
            self._tokens.append("\n elif" if excludes else "\n fi \n if")
            self._test(reader.words_until(_PATTERN_END))
            self._add("; then c \n", NOTHING)

"""Reading one word: quotes, escapes and expansions."""

import re
from abc import ABC, abstractmethod
from typing import Self

from interlock.model.text import Arg, Span, escape_globs, unescape, with_pattern
from interlock.readers.limits import Budget
from interlock.readers.shell.parse.syntax import (
    Arithmetic,
    Node,
    Parameter,
    Part,
    Substitution,
    Template,
    Text,
    Word,
)

# Runs of characters that mean nothing special, in each context.
_BARE = re.compile(r"[^ \t\n;&|<>()'\"\\$`]+")
_IN_QUOTES = re.compile(r'(?:[^"\\$`]++|\\[^\n])++')
_IN_HEREDOC = re.compile(r"(?:[^\\$`]++|\\[^\n])++")
_IN_BRACKETS = re.compile(r"[^][(){}<>'\"\\$`]+")

_ESCAPE = re.compile(r"\\([$`\\])")
_ESCAPE_IN_QUOTES = re.compile(r'\\([$`\\"])')
_ANSI_C = re.compile(r"'((?:[^'\\]|\\.)*)'", re.DOTALL)
_BACKTICKS = re.compile(r"`((?:[^`\\]|\\.)*)`", re.DOTALL)
_NAME = re.compile(r"[A-Za-z_]\w*(?:\\\n\w+)*|[0-9@*#?$!-]", re.ASCII)
_BRACED_NAME = re.compile(r"([#!](?=[\w@*]))?(\w+|[@*#?$!-])?", re.ASCII)
_OPERATOR = re.compile(r":?[-=+?]|##?|%%?|/[/#%]?|\^\^?|,,?|[:@]|")
_CONTINUATIONS = re.compile(r"(?:\\\n)*")
_OPENERS = {")": "(", "]": "[", "}": ""}


class WordReader(ABC):
    """A cursor over text. Each method reads one thing at the cursor and leaves it just after."""

    def __init__(self, text: str, budget: Budget, origin: int | Span) -> None:
        """`origin` is where `text` starts in the whole command or, if it was rewritten, its source's span."""
        self.text = text
        self.budget = budget
        self.origin = origin
        self.at = 0
        self.malformed = False
        self._not_arithmetic: set[int] = set()

    @abstractmethod
    def script(self, parenthesised: bool = False) -> Node:
        """Read commands to the end of the text, or through the `)` that closes a substitution."""

    def span(self, start: int, end: int) -> Span:
        origin = self.origin
        return (origin + start, origin + end) if isinstance(origin, int) else origin

    def take(self, token: str) -> bool:
        found = self.text.startswith(token, self.at)
        if found:
            self.at += len(token)
        return found

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self.text, self.at)
        if found:
            self.at = found.end()
        return found

    def inner(self, text: str, start: int, end: int) -> Self:
        """A reader for `text`, which stands for the range from `start` to `end`."""
        self.budget.produce(len(text))
        span = self.span(start, end)
        verbatim = isinstance(self.origin, int) and len(text) == end - start
        return type(self)(text, self.budget, span[0] if verbatim else span)

    def word(self) -> Word:
        text, start = self.text, self.at
        parts: list[Part] = []
        while self.at < len(text):
            character = text[self.at]
            if character in " \t\n;&|)":
                break
            if run := self.match(_BARE):
                parts.append(Text(run[0], quoted=False))
            elif character == "(" and self.at > start and text[self.at - 1] in "?*+@!":
                self.at += 1  # An extended glob may match anything.
                inside = self.bracketed(")")
                if isinstance(last := parts[-1], Text):
                    last.value = last.value[:-1] + "*"
                parts += (part for part in inside if not isinstance(part, Text))
            elif not self._special(parts, quoted=False):
                break
        return self.finish(parts, start)

    def finish(self, parts: list[Part], start: int) -> Word:
        """A word that needs no expanding is already an argument."""
        span = self.span(start, self.at)
        literal = pattern = ""
        for part in parts:
            if not isinstance(part, Text) or (not part.quoted and ("{" in part.value or "~" in part.value)):
                return Template(parts, span)
            literal += part.value
            pattern += escape_globs(part.value) if part.quoted else part.value
        return with_pattern(literal, pattern, span)

    def quoted(self, closer: str = '"') -> list[Part]:
        """Read the inside of double quotes or, with no closer, a heredoc's body."""
        text = self.text
        plain, escape = (_IN_QUOTES, _ESCAPE_IN_QUOTES) if closer else (_IN_HEREDOC, _ESCAPE)
        parts: list[Part] = []
        while self.at < len(text):
            if run := self.match(plain):
                parts.append(Text("".join(escape.split(run[0])) if "\\" in run[0] else run[0], quoted=True))
            elif closer and self.take(closer):
                return parts or [Text("", quoted=True)]
            else:
                self._special(parts, quoted=True, in_quotes=bool(closer))
        self.malformed |= bool(closer)
        return parts

    def bracketed(self, closer: str, quoted: bool = False) -> list[Part]:
        """Read through the bracket that closes the one just read."""
        text, opener, depth = self.text, _OPENERS[closer], 0
        parts: list[Part] = []
        with self.budget:
            while self.at < len(text):
                character = text[self.at]
                if run := self.match(_IN_BRACKETS):
                    parts.append(Text(run[0], quoted))
                elif not self._special(parts, quoted):
                    self.at += 1
                    depth += (character == opener) - (character == closer)
                    if depth < 0:
                        return parts
                    parts.append(Text(character, quoted))
        self.malformed = True
        return parts

    def arithmetic(self) -> Arithmetic | None:
        """Read `((...))`, unless it turns out to be a subshell that starts with another."""
        start, malformed = self.at, self.malformed
        if start in self._not_arithmetic or not self.take("(("):
            return None
        parts = self.bracketed(")", quoted=True)
        if self.take(")"):
            return Arithmetic(parts)
        self.budget.produce(self.at - start)
        self._not_arithmetic.add(start)
        self.at, self.malformed = start, malformed
        return None

    def _special(self, parts: list[Part], quoted: bool, in_quotes: bool = False) -> bool:
        """Read the quoting or expansion at the cursor into `parts`, if there is one."""
        text, at = self.text, self.at
        character = text[at]
        if character == "'" and not quoted:
            end = text.find("'", at + 1)
            if end < 0:
                self.malformed, end = True, len(text)
            parts.append(Text(text[at + 1 : end], quoted=True))
            self.at = min(end + 1, len(text))
        elif character == '"':
            self.at += 1
            parts += self.quoted()
        elif character == "\\":
            if (escaped := text[at + 1 : at + 2]) != "\n":
                parts.append(Text(escaped or "\\", quoted=True))
            self.at = min(at + 2, len(text))
        elif character == "$":
            self.at += 1
            if text.startswith("\\", at + 1):
                self.match(_CONTINUATIONS)
            parts.append(self._dollar(quoted))
        elif character == "`":
            parts.append(self._backticks(quoted, in_quotes))
        elif character in "<>" and not quoted and text.startswith("(", at + 1):
            self.at += 2
            parts.append(Substitution(character, self.script(parenthesised=True), quoted=True))
        else:
            return False
        return True

    def _dollar(self, quoted: bool) -> Part:
        if name := self.match(_NAME):
            return Parameter(name[0].replace("\\\n", ""), quoted)
        if arithmetic := self.arithmetic():
            return arithmetic
        if self.take("("):
            return Substitution("$", self.script(parenthesised=True), quoted)
        if self.take("{"):
            return self._braced(quoted)
        if self.take("["):
            return Arithmetic(self.bracketed("]", quoted=True))
        if not quoted and (string := self.match(_ANSI_C)):
            return Text(unescape(string[1], nul="\ud800").partition("\ud800")[0], quoted=True)
        translated = not quoted and self.text.startswith('"', self.at)
        return Text("" if translated else "$", quoted=True)

    def _braced(self, quoted: bool) -> Part:
        head = self.match(_BRACED_NAME)
        assert head is not None, "the pattern matches the empty string"
        if self.text[self.at : self.at + 1] in (" ", "\n", "|") and not head[2]:  # bash 5.3's `${ command; }`
            start = self.at
            self.bracketed("}")
            return self._substitution(self.text[start : self.at - 1].lstrip("|"), start, quoted)
        index = self.bracketed("]", quoted=True) if self.take("[") else None
        operator = found[0] if (found := self.match(_OPERATOR)) else ""
        is_pattern = operator[:1] in ("#", "%", "/")  # Quotes in a pattern work even inside double quotes.
        operand = self.bracketed("}", quoted and not is_pattern)
        return Parameter(head[2] or "", quoted, head[1] or "", index, operator, operand)

    def _backticks(self, quoted: bool, in_quotes: bool) -> Part:
        start = self.at + 1
        if not (found := self.match(_BACKTICKS)):
            self.malformed, self.at = True, start
            return Text("`", quoted=True)
        body = "".join((_ESCAPE_IN_QUOTES if in_quotes else _ESCAPE).split(found[1]))
        return self._substitution(body, start, quoted)

    def _substitution(self, body: str, start: int, quoted: bool) -> Substitution:
        reader = self.inner(body, start, self.at - 1)
        with self.budget:
            script = reader.script()
        self.malformed |= reader.malformed
        return Substitution("$", script, quoted)


def literal(word: Word) -> str:
    """The text of `word` that is known without expanding it."""
    if isinstance(word, Arg):
        return word
    return "".join(part.value for part in word.parts if isinstance(part, Text))

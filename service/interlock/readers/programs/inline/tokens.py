"""The tokens of JavaScript, Ruby, Perl, PHP and awk, as far as finding calls and strings needs them."""

import re
from collections.abc import Iterator

_STRING = r"""'(?:[^'\\]|\\.)*+(?:'|\\?\Z)|"(?:[^"\\]|\\.)*+(?:"|\\?\Z)|`(?:[^`\\]|\\.)*+(?:`|\\?\Z)"""
_REGEX = r"(?:(?<=[(=,:!&|])|(?<=[(=,:!&|] ))/(?![/*])(?:\\.|\[(?:\\.|[^\]\\\n])*+\]?|[^/\\\n\[])*+/?"
_QUOTE_OPERATOR = r"(?:\bq[xwq]?|%[xwqQW])(?:\([^()]*\)|\{(?:[^{}]|\{\w*\})*+\}|\[[^][]*\]|/[^/\n]*/)"
"""Perl's `qx{...}` and Ruby's `%x(...)`, with their kin for strings and lists of words."""
SLASH_COMMENTS = re.compile(
    rf"//[^\n]*|/\*.*?(?:\*/|\Z)|\A#![^\n]*|({_STRING}|{_REGEX}|[\w$]+|=>|\.\.\.|\|\||\?\?|===?|\S)",
    re.DOTALL,
)
HASH_COMMENTS = re.compile(rf"#[^\n]*|({_STRING}|{_QUOTE_OPERATOR}|[\w$]+|\|\||==|\S)", re.DOTALL)
_QUOTED_BY_OPERATOR = re.compile(r"(q\w?|%\w)[({[/](.*).", re.DOTALL)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Tokens:
    def __init__(self, pattern: re.Pattern[str], code: str) -> None:
        self.texts: list[str] = []
        self.lines: list[int] = []
        self._ends: dict[int, int] = {}
        line, counted = 1, 0
        for found in pattern.finditer(code):
            token, start = found[1], found.start()
            line += code.count("\n", counted, start)
            counted = start
            if token and token[0] in "q%":
                texts = list(_with_plain_quotes(token))
                self.texts += texts
                self.lines += [line] * len(texts)
            elif token:  # A comment is none.
                self.texts.append(token)
                self.lines.append(line)
        open_places: list[int] = []
        for at, text in enumerate(self.texts):
            if text in _CLOSERS:
                open_places.append(at)
            elif open_places and text == _CLOSERS[self.texts[open_places[-1]]]:
                self._ends[open_places.pop()] = at

    def __getitem__(self, at: int) -> str:
        """The token at a place, or nothing outside the code."""
        return self.texts[at] if 0 <= at < len(self.texts) else ""

    def after(self, at: int) -> int:
        """The place after a token or, if it opens a bracket, after that closes."""
        if self[at] in _CLOSERS:
            return self._ends.get(at, len(self.texts)) + 1
        return at + 1

    def parts(self, opener: int) -> list[int]:
        """Where each of the parts between a bracket's commas starts."""
        end = self.after(opener) - 1
        starts = []
        at = opener + 1
        while at < end:
            if at == opener + 1 or self[at - 1] == ",":
                starts.append(at)
            at = self.after(at)
        return starts

    def field(self, opener: int, *keys: str) -> int | None:
        """Where the value of one of `keys` starts in an object. For `{cwd}`, that is at the key."""
        for at in self.parts(opener) if self[opener] == "{" else ():
            if self[at].strip("'\"") in keys:
                return at + 2 if self[at + 1] == ":" else at
        return None


def is_string(token: str) -> bool:
    return token.startswith(("'", '"', "`"))


def is_name(token: str) -> bool:
    return token[:1].isalpha() or token.startswith(("_", "$"))


def _with_plain_quotes(token: str) -> Iterator[str]:
    found = _QUOTED_BY_OPERATOR.fullmatch(token)
    if not found:
        yield token
    elif found[1].endswith(("w", "W")):
        yield "["
        for word in found[2].split():
            yield from (f"'{word}'", ",")
        yield "]"
    else:
        yield f"`{found[2]}`" if found[1].endswith("x") else f"'{found[2]}'"

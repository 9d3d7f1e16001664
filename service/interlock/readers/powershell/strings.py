"""Scanning strings and bare words, with their escapes, variables and subexpressions."""

import re
from collections.abc import Callable

from interlock.readers.powershell.syntax import Script, Template, Variable

# PowerShell takes typographic quotes and dashes for the plain ones.
SINGLE = "'\u2018\u2019\u201a\u201b"
DOUBLE = '"\u201c\u201d\u201e'
DASHES = "-\u2013\u2014\u2015"

VARIABLE = re.compile(r"\$(?:\{([^}\n]{1,256})\}|((?:\w+:(?=\w))?\w+|[?^$]))")
_VERBATIM = re.compile(f"[{SINGLE}]((?:[^{SINGLE}]|[{SINGLE}]{{2}})*+)[{SINGLE}]")
_DOUBLED_QUOTE = re.compile(f"[{SINGLE}]([{SINGLE}])")
_HERE_STRING = re.compile(r"""@(['"])[ \t]*\r?\n""")
_IN_QUOTES = re.compile(f"[^{DOUBLE}`$]+")
_IN_HERE_STRING = re.compile(r"[^`$]+")
_BARE = re.compile(rf"(?:@\{{[\w.-]*\}}|[^\s;|&(){{}},`${SINGLE}{DOUBLE}])+")
_ESCAPE = re.compile(r"`(?:u\{([0-9a-fA-F]{1,4})\}|(.?))", re.DOTALL)
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "0": "", "a": "\a", "b": "\b", "e": "\x1b", "f": "\f", "v": "\v"}

Parts = list[str | Variable | Script]


class StringScanner:
    """Each method takes a position, and returns what starts there with the position after it."""

    def __init__(self, text: str, subexpression: Callable[[int], tuple[Script, int]]) -> None:
        self._text = text
        self._subexpression = subexpression
        self._unclosed: set[str] = set()
        """The kinds of here-string that are known to have no end."""

    def quoted(self, at: int) -> tuple[Template, int] | None:
        """None unless a string starts here and ends."""
        text = self._text
        if opening := _HERE_STRING.match(text, at):
            return self._here_string(opening)
        if verbatim := _VERBATIM.match(text, at):
            return Template([_DOUBLED_QUOTE.sub(r"\1", verbatim[1])]), verbatim.end()
        if text[at] in DOUBLE and DOUBLE not in self._unclosed:
            return self._expandable(at + 1)
        return None

    def bare(self, at: int) -> tuple[Template, int]:
        text = self._text
        parts: Parts = []
        while at < len(text) and not text.startswith(("`\n", "`\r"), at):
            if plain := _BARE.match(text, at):
                parts.append(plain[0])
                at = plain.end()
            elif text[at] in "`$":
                at = self._special(at, parts)
            elif text[at] not in SINGLE + DOUBLE:
                break
            elif string := self.quoted(at):
                parts += string[0].parts
                at = string[1]
            else:
                at += 1
        return Template(parts), at

    def _expandable(self, at: int) -> tuple[Template, int] | None:
        text = self._text
        parts: Parts = []
        while at < len(text):
            if plain := _IN_QUOTES.match(text, at):
                parts.append(plain[0])
                at = plain.end()
            elif text[at] not in DOUBLE:
                at = self._special(at, parts)
            elif at + 1 < len(text) and text[at + 1] in DOUBLE:
                parts.append(text[at + 1])
                at += 2
            else:
                return Template(parts), at + 1
        self._unclosed.add(DOUBLE)
        return None

    def _here_string(self, opening: re.Match[str]) -> tuple[Template, int] | None:
        text, at, closing = self._text, opening.end(), f"\n{opening[1]}@"
        found = -1 if closing in self._unclosed else text.find(closing, at - 1)
        if found < 0:
            self._unclosed.add(closing)
            return None
        end = found - 1 if text[found - 1] == "\r" else found
        parts: Parts = []
        if opening[1] == "'":
            parts.append(text[at:end])
            at = end
        while at < end:
            if plain := _IN_HERE_STRING.match(text, at, end):
                parts.append(plain[0])
                at = plain.end()
            else:
                at = self._special(at, parts)
        return Template(parts), max(at, found + len(closing))

    def _special(self, at: int, parts: Parts) -> int:
        """Add what a backtick or a dollar sign starts."""
        text = self._text
        if escape := _ESCAPE.match(text, at):
            code = escape[1] and chr(int(escape[1], 16)).encode(errors="replace").decode()
            parts.append(code or _ESCAPED.get(escape[2], escape[2]))
            return escape.end()
        if variable := VARIABLE.match(text, at):
            parts.append(Variable(variable[1] or variable[2]))
            return variable.end()
        if text.startswith("$(", at):
            script, end = self._subexpression(at)
            parts.append(script)
            return end
        parts.append("$")
        return at + 1

"""Telling, without parsing, that a text cannot reach any rule.

Quoting only hides characters; it adds none. So unless the text can make words, by expansion or through
a program that the reader models, every word that a rule could see is there once quotes are deleted.
A property test holds the screen to never changing a verdict.
"""

import re
import string
from collections import defaultdict
from collections.abc import Callable
from functools import cache, lru_cache

from interlock.rules.needs import PUNCTUATION, Need
from interlock.shell.limits import MAX_NESTING
from interlock.shell.paths import home_of
from interlock.shell.reader import EVALUATORS, SHELLS
from interlock.shell.wrappers import WRAPPERS

_LONGEST = 32_768
"""Longer text is always read in full, so that the reader's limits apply to it."""
_CLAUSES = 4
_LETTERS = (string.ascii_lowercase + string.digits).encode()
_TO_LOWER = bytes(range(256)).lower()
_TO_WORDS = bytes(byte if byte in _LETTERS else 32 for byte in _TO_LOWER)
_QUOTES = b"'\"\\"
_HEREDOC_BODY = r"\n (?:(?!(?P={0})).*\n)* (?P={0})"
_NO_LIVE_EXPANSION = re.compile(
    rf"""(?: [^'"\\$`<({{#]++ | \\[\s\S] | '[^']*+' | \{{(?=[\w^-]*\}}|\s) | <(?![<(])
           | \#(?![^\n'"<\\#]*+['"<\\#])
           | "(?: [^"\\$`]++ | \\[^\n] | \$(?=["\s|/)]) )*"
           | <<\ ?'(?P<end>\w+)' [^\n'"\\$`<({{#]*+ {_HEREDOC_BODY.format("end")} (?=\n|\Z)
           | (?<=[ =])"\$\(cat\ <<'(?P<inner>\w+)' {_HEREDOC_BODY.format("inner")} \n[ \t]*\)" (?![^\s;&|])
        )*""",
    re.VERBOSE,
)
"""Text in which each `$`, backtick and brace is quoted, but for the usual way to pass a long message."""
_CONTINUED_WORD = re.compile(r"""\\(?<![ \t]\\)['"]*\n""")
"""It may join two words or, as in a comment, not."""
_NESTERS = frozenset(
    word.encode() for name in (*WRAPPERS, *SHELLS, *EVALUATORS, "if do case builtin") for word in name.split()
)


class Screen:
    """Tests a text against many needs at once."""

    def __init__(self, needs: list[Need]) -> None:
        # Each need has one bit in each of `_CLAUSES` fields. A word sets the bits of its clauses.
        self._needs = needs
        self._width = width = len(needs)
        self._always = 0
        bits: dict[bytes, int] = defaultdict(int)
        for place, need in enumerate(needs):
            clauses = [clause for clause in need.clauses if "" not in clause][:_CLAUSES]
            for field in range(_CLAUSES):
                bit = 1 << (field * width + place)
                self._always |= bit if field >= len(clauses) else 0
                for word in clauses[field] if field < len(clauses) else ():
                    bits[word.encode()] |= bit
        self._punctuation = [bits.pop(mark.encode(), 0) for mark in PUNCTUATION]
        self._bits = dict(bits)
        self._vocabulary = frozenset(bits)
        self._starting_bits = lru_cache(maxsize=256)(self._folder_bits)

    def is_ordinary(self, text: str, cwd: str) -> bool:
        if len(text) > _LONGEST or "\r" in text or "\0" in text:
            return False
        if (has_expansion := _has_expansion(text)) and not _is_inert(text):
            return False
        if "\n" in text and _CONTINUED_WORD.search(text):
            return False
        words = _unquoted(text, _TO_WORDS).split()
        if len(text) > 2 * MAX_NESTING and _may_nest(text, words):
            return False
        return not self._meets_a_need(text, words, cwd, has_expansion)

    def meets_a_need(self, text: str, cwd: str = "") -> bool:
        """Whether the words of `text`, however they are arranged, could reach a rule."""
        return self._meets_a_need(text, _unquoted(text, _TO_WORDS).split(), cwd, has_expansion=False)

    def _folder_bits(self, cwd: str) -> int:
        """A relative path borrows words from the working folder. The field for programs takes none."""
        bits = 0
        for word in self._vocabulary.intersection(
            _unquoted(cwd.removeprefix(home_of(cwd)), _TO_WORDS).split()
        ):
            bits |= self._bits[word]
        return bits >> self._width << self._width | self._always

    def _meets_a_need(self, text: str, words: list[bytes], cwd: str, has_expansion: bool) -> bool:
        bits, table = self._starting_bits(cwd), self._bits
        for word in self._vocabulary.intersection(words):
            bits |= table[word]
        glob, pipe, output, input_, expansion = self._punctuation
        if has_expansion:
            bits |= expansion
        if "*" in text or "?" in text or "[" in text or "(" in text:
            bits |= glob
        if "|" in text:
            bits |= pipe
        if ">" in text and text.count(">") > text.count(">&1") + text.count(">/dev/null"):
            bits |= output
        if "<" in text:
            bits |= input_
        bits &= bits >> (2 * self._width)
        bits &= bits >> self._width
        if not bits:
            return False
        unquoted = _unquoted(f"{text} {cwd}", _TO_LOWER)
        while bits:
            place = bits.bit_length() - 1
            bits ^= 1 << place
            for pattern in self._needs[place].patterns:
                if not _finder(pattern)(unquoted):
                    break
            else:
                return True
        return False


@cache
def _finder(pattern: str) -> Callable[[bytes], object]:
    return re.compile(pattern.encode(), re.DOTALL).search


def may_name(text: str, program: str) -> bool:
    return _has_expansion(text) or "\\" in text or program.encode() in _unquoted(text, _TO_LOWER)


def _has_expansion(text: str) -> bool:
    if "$" in text or "`" in text:
        return True
    return ("{" in text and ("," in text or ".." in text)) or ("(" in text and ("<(" in text or ">(" in text))


def _is_inert(text: str) -> bool:
    found = _NO_LIVE_EXPANSION.match(text)  # Not `fullmatch`, which would backtrack.
    return found is not None and found.end() == len(text)


def _may_nest(text: str, words: list[bytes]) -> bool:
    brackets = text.count("(") + text.count("{")
    return brackets + len(words) > MAX_NESTING < brackets + sum(map(_NESTERS.__contains__, words))


def _unquoted(text: str, table: bytes) -> bytes:
    return text.encode("utf-8", "replace").translate(table, _QUOTES)

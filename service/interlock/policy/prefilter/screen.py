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

from interlock.model.paths import home_of
from interlock.policy.prefilter.needs import PUNCTUATION, Need
from interlock.readers.limits import MAX_NESTING
from interlock.readers.programs.git.options import BUILTINS
from interlock.readers.programs.inline import LANGUAGES
from interlock.readers.programs.wrappers import WRAPPERS
from interlock.readers.shell.evaluate.reader import EVALUATORS, SHELLS

_LONGEST = 32_768
"""Longer text is always read in full, so that the reader's limits apply to it."""
_CLAUSES = 4
_LETTERS = (string.ascii_lowercase + string.digits).encode()
_TO_LOWER = bytes(range(256)).lower()
_TO_WORDS = bytes(byte if byte in _LETTERS else 32 for byte in _TO_LOWER)
_QUOTES = b"'\"\\"
_HEREDOC_BODY = r"(?P<{0}>\n (?:(?!(?P={1})).*\n)*) (?P={1})"
_NO_LIVE_EXPANSION = re.compile(
    rf"""(?: [^'"\\$`<({{#]++ | \\[\s\S] | '[^']*+' | \{{(?=[\w^-]*\}}|\s) | <(?![<(])
           | \#(?![^\n'"<\\#]*+['"<\\#])
           | "(?: [^"\\$`]++ | \\[^\n] | \$(?=["\s|/)]) )*"
           | <<\ ?'(?P<end>\w+)' [^\n'"\\$`<({{#]*+ {_HEREDOC_BODY.format("input", "end")} (?=\n|\Z)
           | (?<=[ =])"\$\(cat\ <<'(?P<inner>\w+)' {_HEREDOC_BODY.format("word", "inner")}
             \n[ \t]*\)" (?![^\s;&|])
        )*""",
    re.VERBOSE,
)
"""Text in which each `$`, backtick and brace is quoted, but for the usual way to pass a long message."""
_TAKES_MESSAGE = re.compile(
    r"""(?:git (?:-C \S+ )?commit [^;&|\n]*?m |gh [^;&|\n]*?body[ =])"\$\(cat <<'\w+'\Z"""
)
_READS_CODE = re.compile("|".join(LANGUAGES))
_CONTINUED_WORD = re.compile(r"""\\(?<![ \t]\\)['"]*\n""")
"""It may join two words or, as in a comment, not."""
_WRITES_FILE = re.compile(r">(?!(?:&1|/dev/null)(?![^ \t\n;&|)]))")
_GIT_FOLDER = re.compile(r"git -C ([\w/.~-]+) ")
_NO_QUOTES = dict.fromkeys(_QUOTES)
_GIT_VERBS = re.compile(r"(?:git|hub(?<!github))(?:[.]exe)?(?![\w/.-])\s*([\w-]*)")
_PLAIN_VERBS = BUILTINS - {"for-each-repo"}
_NESTERS = frozenset(
    word.encode() for name in (*WRAPPERS, *SHELLS, *EVALUATORS, "if do case builtin") for word in name.split()
)


class Screen:
    """Tests a text against many needs at once."""

    def __init__(self, needs: list[Need]) -> None:
        # Each need has one bit in each of `_CLAUSES` fields. A word sets the bits of its clauses.
        self._patterns = [need.patterns for need in needs]
        self._without: dict[str, int] = defaultdict(lambda: -1)
        """For each pattern, the needs that are left when a text lacks it."""
        self._width = width = len(needs)
        self._always = 0
        bits: dict[bytes, int] = defaultdict(int)
        for place, need in enumerate(needs):
            for pattern in need.patterns:
                self._without[pattern] &= ~(1 << place)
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
        live = searched = text
        if has_expansion := "<<" in text or _has_expansion(text):
            if not (inert := _inert(text)):
                return False
            if "<<" in text:
                live, searched = _without_heredoc(inert)
        if "\n" in searched and _CONTINUED_WORD.search(searched):
            return False
        words = live.encode("utf-8", "replace").translate(_TO_WORDS, _QUOTES).split()
        if len(live) > 2 * MAX_NESTING and _may_nest(live, words):
            return False
        return not self._meets_a_need(live, words, searched, cwd, has_expansion)

    def meets_a_need(self, text: str, cwd: str = "") -> bool:
        """Whether the words of `text`, however they are arranged, could reach a rule."""
        return self._meets_a_need(text, _unquoted(text, _TO_WORDS).split(), text, cwd, has_expansion=False)

    def _folder_bits(self, cwd: str) -> int:
        """A relative path borrows words from the working folder. The field for programs takes none."""
        bits = 0
        for word in self._vocabulary.intersection(
            _unquoted(cwd.removeprefix(home_of(cwd)), _TO_WORDS).split()
        ):
            bits |= self._bits[word]
        return bits >> self._width << self._width | self._always

    def _meets_a_need(
        self, text: str, words: list[bytes], searched: str, cwd: str, has_expansion: bool
    ) -> bool:
        bits, table = self._starting_bits(cwd), self._bits
        for word in self._vocabulary.intersection(words):
            bits |= table[word]
        glob, pipe, output, input_, escape, expansion = self._punctuation
        if has_expansion:
            bits |= expansion
        if "*" in text or "?" in text or "[" in text or "(" in text:
            bits |= glob
        if "|" in text:
            bits |= pipe
        if ">" in text and _WRITES_FILE.search(text):
            bits |= output
        if "<" in text:
            bits |= input_
        if "\\" in text:
            bits |= escape
        bits &= bits >> (2 * self._width)
        bits &= bits >> self._width
        if not bits:
            return False
        if "git -C " in searched:  # With the folder moved ahead, the subcommand follows `git`.
            searched = _GIT_FOLDER.sub(r"\1 git ", searched)
        unquoted = _unquoted(f"{searched} {cwd}", _TO_LOWER)
        while bits:
            for pattern in self._patterns[bits.bit_length() - 1]:
                if not _finder(pattern)(unquoted):
                    bits &= self._without[pattern]
                    break
            else:
                return True
        return False


@cache
def _finder(pattern: str) -> Callable[[bytes], object]:
    return re.compile(pattern.encode(), re.DOTALL).search


def may_use_git_alias(text: str) -> bool:
    if _CONTINUED_WORD.search(text) or (_has_expansion(text) and not _inert(text)):
        return True
    verbs = _GIT_VERBS.findall(_unquoted(text, _TO_LOWER).decode(errors="replace"))
    return bool(verbs) and not _PLAIN_VERBS.issuperset(verbs)


def _has_expansion(text: str) -> bool:
    if "$" in text or "`" in text:
        return True
    return ("{" in text and ("," in text or ".." in text)) or ("(" in text and ("<(" in text or ">(" in text))


def _inert(text: str) -> re.Match[str] | None:
    found = _NO_LIVE_EXPANSION.match(text)  # Not `fullmatch`, which would backtrack.
    return found if found and found.end() == len(text) else None


def _without_heredoc(inert: re.Match[str]) -> tuple[str, str]:
    """The text whose words count, and the text in which to look for patterns.

    A message is neither. A heredoc's words count only if something reads it as a script, and whatever can
    do that either has a need of its own, or is an interpreter.
    """
    text = inert.string
    start, end = inert.span("word")
    if start >= 0 and _TAKES_MESSAGE.search(text, max(start - 400, 0), start):
        rest = text[:start] + text[end - 1 :]
        return rest, rest
    start, end = inert.span("input")
    rest = text[:start] + text[end - 1 :] if start >= 0 else text
    return text if _READS_CODE.search(rest.lower().translate(_NO_QUOTES)) else rest, text


def _may_nest(text: str, words: list[bytes]) -> bool:
    brackets = text.count("(") + text.count("{")
    return brackets + len(words) > MAX_NESTING < brackets + sum(map(_NESTERS.__contains__, words))


def _unquoted(text: str, table: bytes) -> bytes:
    return text.encode("utf-8", "replace").translate(table, _QUOTES)

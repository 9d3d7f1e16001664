"""Telling, without parsing, that a text cannot reach any rule.

Quoting only hides characters; it adds none. So unless the text can make words, by expansion or through
a program that the reader models, every word that a rule could see is there once quotes are deleted.
A property test holds the screen to never changing a verdict.
"""

import re
import string
from collections import defaultdict
from collections.abc import Iterable, Iterator

from interlock.rules.matching import RuleMatcher
from interlock.shell.inline import LANGUAGES
from interlock.shell.reader import SHELLS
from interlock.shell.wrappers import WRAPPERS

Need = list[set[str]]
"""A way to reach a rule: the text must have a word from each set."""

LONGEST = 32_768
"""Longer text is always read in full, so that the reader's limits apply to it."""

_CLAUSES = 4
_TO_WORDS = bytes(
    byte if byte in string.ascii_lowercase.encode() else 32 for byte in bytes(range(256)).lower()
)
_QUOTES = b"'\"\\"
_GLOB, _PIPE, _OUTPUT, _INPUT = "*", "|", ">", "<"
"""Stand-ins for punctuation, which count as words."""


class Screen:
    def __init__(self, matchers: Iterable[RuleMatcher]) -> None:
        rule_needs = [need for matcher in matchers for need in _rule_needs(matcher)]
        needs = rule_needs + list(_reader_needs())
        # Each need has one bit in each of `_CLAUSES` fields. A word sets the bits of the sets that hold it.
        self._width = width = len(needs)
        self._rule_bits = (1 << len(rule_needs)) - 1
        self._always = 0
        bits: dict[bytes, int] = defaultdict(int)
        for place, need in enumerate(needs):
            clauses = [clause for clause in need if "" not in clause][:_CLAUSES]
            for field in range(_CLAUSES):
                bit = 1 << (field * width + place)
                self._always |= bit if field >= len(clauses) else 0
                for word in clauses[field] if field < len(clauses) else ():
                    bits[word.encode()] |= bit
        self._punctuation = [bits.pop(mark.encode(), 0) for mark in (_GLOB, _PIPE, _OUTPUT, _INPUT)]
        self._bits = dict(bits)
        self._words = frozenset(bits)

    def is_ordinary(self, text: str, cwd: str) -> bool:
        return len(text) <= LONGEST and not _makes_words(text) and not self._reached(text, cwd)

    def names_a_rule(self, text: str) -> bool:
        """Whether the words of `text`, however they are arranged, could raise a gate."""
        return bool(self._reached(text, "") & self._rule_bits)

    def _reached(self, text: str, cwd: str) -> int:
        bits, table = self._always, self._bits
        for word in self._words.intersection(_words(f"{text} {cwd}")):
            bits |= table[word]
        glob, pipe, output, input_ = self._punctuation
        if "*" in text or "?" in text or "[" in text:
            bits |= glob
        if "|" in text:
            bits |= pipe
        if ">" in text and text.count(">") > text.count("2>&1") + text.count(">/dev/null"):
            bits |= output
        if "<" in text:
            bits |= input_
        bits &= bits >> (2 * self._width)
        return bits & (bits >> self._width)


def may_name(text: str, program: str) -> bool:
    return _makes_words(text) or program.encode() in _words(text)


def _makes_words(text: str) -> bool:
    """Whether `text` may hold an expansion or a substitution."""
    if "$" in text or "`" in text or "\0" in text:
        return True
    if "{" in text and ("," in text or ".." in text):
        return True
    return "(" in text and ("<(" in text or ">(" in text)


def _words(text: str) -> list[bytes]:
    if "\\" in text:
        text = text.replace("\\\r\n", "").replace("\\\n", "")
    return text.encode(errors="replace").translate(_TO_WORDS, _QUOTES).split()


def _key_word(pattern: str) -> str:
    """A word that any text which matches `pattern` has: its longest that no wildcard touches, or none."""
    if pattern in (_OUTPUT, _INPUT):
        return pattern
    runs = re.findall(r"[a-z*?]+", re.sub(r"\[[^]]*\]", "?", pattern.lower()))
    return max((run for run in runs if run.isalpha()), key=len, default="")


def _clause(*patterns: str) -> set[str]:
    return {_key_word(glob) for pattern in patterns for glob in pattern.split("|")}


def _rule_needs(matcher: RuleMatcher) -> Iterator[Need]:
    rule = matcher.rule
    programs = _clause(*matcher.programs)
    if "git" in programs:
        programs |= {"hub", _GLOB}
    if "rm" in programs:
        yield [{_GLOB}, {"rf", "fr"}]
    common = [set(matcher.check.mentions)] if matcher.check and matcher.check.mentions else []
    common += [_clause(*rule.operands)] if rule.operands else []
    for patterns, _, _ in matcher.paths:
        for path in patterns.included:
            *folders, name = path.split("/")
            nearest = [_clause(folder) for folder in reversed(folders)][:2]
            names = _clause(name) | ({_GLOB, "rm", "mv", "chmod", "chown", "rimraf"} if folders else set())
            yield [programs | {"python", "pypy"}, names, *nearest]
    if not matcher.paths:
        for words in matcher.shape.subcommands or [[]]:
            yield [programs, *common, *map(_clause, words)]


def _reader_needs() -> Iterator[Need]:
    """The ways in which text with no expansion can still make words, or run text that it does not show."""
    redirects = {_OUTPUT, "tee"}
    yield [{"xargs", "parallel", "curl", "wget"}]
    yield [{"find"}, {"exec", "execdir", "ok", "okdir", "delete"}]
    yield [{"echo", "printf", "base"}, redirects]
    yield [{*SHELLS, "stdin", "fd"}, {_PIPE, *redirects}]
    yield [{"git", "hub", _GLOB}, {"rebase", "difftool"}]
    for name, wrapper in WRAPPERS.items():
        if wrapper.script or name == "env":
            yield [_clause(word) for word in name.split()]
        elif wrapper.shell:
            yield [_clause(name), {_PIPE}]
    for name, language in LANGUAGES.items():
        yield [{name}, _clause(*language.words)]

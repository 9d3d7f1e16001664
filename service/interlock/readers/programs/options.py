"""Command-line options, read from a table as getopt and git read them."""

import string
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile

from interlock.model.text import Arg, arg
from interlock.readers.limits import LimitError

MAX_UNKNOWN_OPTIONS = 128
_FEW_UNKNOWN_OPTIONS = 8
_MANY_OPERANDS = 512
"""Each reading goes through every operand, so a command may not have many of both."""
_TOO_MANY_UNKNOWN = f"it gives a program more than {MAX_UNKNOWN_OPTIONS} options that are not known"
_SWITCHED_OFF = ("false", "f", "none", "no", "0")
_OPTION_LETTERS = frozenset(string.ascii_letters + string.digits)


@dataclass(frozen=True, slots=True)
class Option:
    name: str
    """Its last spelling in the table, with dashes."""
    value: str
    """`=` if it needs a value, `?` if it may have one attached, else empty."""
    negates: bool = False


_Spelled = tuple[str, Option | None, str | None]
"""An option as it is written, its entry in the table if it has one, and any value attached to it."""


@dataclass(slots=True)
class Parsed:
    given: dict[str, Arg] = field(default_factory=dict)
    """The word that last set each option, in that order."""
    values: dict[str, list[Arg]] = field(default_factory=dict)
    operands: list[Arg] = field(default_factory=list)
    separator: int | None = None
    """How many operands came before `--`."""
    doubtful: dict[int, str] = field(default_factory=dict)
    """The places of operands that follow an option which the table lacks, each with that option's name."""
    unsure: tuple[str, ...] = ()
    """The options whose letter follows one that the table lacks, and so may be part of its value."""

    def first(self, *names: str) -> Arg | None:
        """The word that set the first of `names` to be given."""
        for name in names:
            if name in self.given:
                return self.given[name]
        return None

    def all(self, *names: str) -> list[Arg]:
        return [value for name in names for value in self.values.get(name, ())]

    def last(self, *names: str) -> Arg | None:
        values = self.all(*names)
        return values[-1] if values else None

    def is_on(self, name: str) -> bool:
        """Whether a flag is surely given: not as `--flag=false`, nor as a letter in a word like `-shost`."""
        word = self.given.get(name)
        if word is None or name in self.unsure:
            return False
        return "=" not in word or word.partition("=")[2].lower() not in _SWITCHED_OFF

    def readings(self) -> Iterator["Parsed"]:
        """This reading, then those in which options that the table lacks take the next word as their value.

        With up to three such words, every combination is given. With more, the words that stay operands are
        the first few, the last few, one alone or all but one, which lets a subcommand stand anywhere.
        """
        yield self
        places = sorted(self.doubtful)
        if len(places) > MAX_UNKNOWN_OPTIONS:
            raise LimitError(_TOO_MANY_UNKNOWN)
        if len(places) > _FEW_UNKNOWN_OPTIONS and len(self.operands) > _MANY_OPERANDS:
            raise LimitError(f"it gives a program over {_MANY_OPERANDS} operands and many unknown options")
        choices = []
        for at, place in enumerate(places):
            choices += [places[: at + 1], places[at:], [place], places[:at] + places[at + 1 :]]
        for taken in dict.fromkeys(map(tuple, choices)):
            if taken:
                yield self._with_values(frozenset(taken))

    def _with_values(self, places: frozenset[int]) -> "Parsed":
        """The reading in which the operands at `places` are the values of the options before them."""
        values = dict(self.values)
        for place in sorted(places):
            name = self.doubtful[place]
            values[name] = [*values.get(name, ()), self.operands[place]]
        operands = [word for place, word in enumerate(self.operands) if place not in places]
        separator = None if self.separator is None else self.separator - len(places)
        return Parsed(self.given, values, operands, separator)


@dataclass(frozen=True)
class Options:
    """A program's options, such as `f|force m|message= color?`. Any other is read as a flag."""

    table: str = ""
    abbreviates: bool = False
    """A unique prefix of a long option stands for it."""
    negates: bool = False
    """`--no-x` undoes `--x`, and `--x` undoes `--no-x`."""
    exact: str = ""
    """More of the table, which no prefix stands for."""
    single_dash: bool = False
    """`-word` is one long option, not a cluster of letters."""

    @cached_property
    def spellings(self) -> dict[str, Option]:
        return self._spell(f"{self.table} {self.exact}")

    @cached_property
    def _names(self) -> list[str]:
        return sorted(self._spell(self.table))

    def _spell(self, table: str) -> dict[str, Option]:
        spellings: dict[str, Option] = {}
        for entry in table.split():
            bare = entry.rstrip("=?")
            names = _with_dashes(bare)
            spellings |= dict.fromkeys(names, Option(names[-1], entry[len(bare) :]))
        for name, option in list(spellings.items()) if self.negates else ():
            if name.startswith("--"):
                negated = Option(option.name, "", negates=True)
                spellings.setdefault(f"--no-{name[2:]}", negated)
                spellings.setdefault(name.replace("--no-", "--", 1), negated)
        return spellings

    def extended(self, other: "Options") -> "Options":
        """With the options of `other` too. One that shares a spelling with ours is another name for it."""
        entries = []
        for entry in other.table.split():
            bare = entry.rstrip("=?")
            known = next(filter(None, map(self.spellings.get, _with_dashes(bare))), None)
            entries.append(f"{bare}|{known.name.lstrip('-')}{known.value}" if known else entry)
        return replace(
            self,
            table=" ".join([*entries, self.table]),
            abbreviates=self.abbreviates or other.abbreviates,
            single_dash=self.single_dash or other.single_dash,
        )

    def find(self, spelling: str) -> Option | None:
        if self.single_dash and len(spelling) > 2:
            spelling = "--" + spelling.lstrip("-")
        option = self.spellings.get(spelling)
        if option or not self.abbreviates or not spelling.startswith("--"):
            return option
        at = bisect_left(self._names, spelling)
        names = takewhile(lambda name: name.startswith(spelling), self._names[at:])
        candidates = {self.spellings[name] for name in names}
        return candidates.pop() if len(candidates) == 1 else None

    def name(self, spelling: str) -> str:
        """The key under which `Parsed` holds this option."""
        if option := self.spellings.get(spelling) or self.find(spelling):
            return option.name
        return "--" + spelling.lstrip("-") if len(spelling) > 2 else spelling

    def parse(self, args: Sequence[Arg], *, stops: bool = False) -> Parsed:
        """With `stops`, options end at the first operand, as they do for a program that runs another."""
        parsed = Parsed()
        operands = parsed.operands
        words = iter(args)
        unknown_option = ""
        for word in words:
            if word[:1] != "-" or word == "-":
                if unknown_option:
                    parsed.doubtful[len(operands)] = unknown_option
                operands.append(word)
                unknown_option = ""
                if stops:
                    break
            elif word in ("--", "--end-of-options"):
                parsed.separator = len(operands) if word == "--" else None
                break
            else:
                unknown_option = self._read_options(word, words, parsed)
        operands += words
        return parsed

    def leading(self, args: Sequence[Arg]) -> Iterator[Parsed]:
        """Each way in which options may end at the first operand.

        A word after an option that the table lacks may be the first operand, or that option's value.
        """
        rest = list(args)
        for _ in range(MAX_UNKNOWN_OPTIONS + 1):
            parsed = self.parse(rest, stops=True)
            yield parsed
            if not parsed.doubtful:
                return
            del rest[len(rest) - len(parsed.operands)]
        raise LimitError(_TOO_MANY_UNKNOWN)

    def _read_options(self, word: Arg, following: Iterator[Arg], parsed: Parsed) -> str:
        """Add the options in one word. Returns the last one's name if it may take the next word unnoticed."""
        unknown_option = ""
        follows_unknown_letter = False
        for spelling, option, attached in self._split(word):
            name = option.name if option else self.name(spelling)
            if follows_unknown_letter and name not in parsed.unsure:
                parsed.unsure += (name,)
            follows_unknown_letter = follows_unknown_letter or option is None
            unknown_option = name if option is None and attached is None else ""
            parsed.given.pop(name, None)
            if option and option.negates:
                parsed.values.pop(name, None)
                continue
            parsed.given[name] = word
            if attached is not None:
                parsed.values.setdefault(name, []).append(arg(attached, word.span))
            elif option and option.value == "=" and (value := next(following, None)) is not None:
                parsed.values.setdefault(name, []).append(value)
        return unknown_option

    def _split(self, word: str) -> list[_Spelled]:
        """The options in one word."""
        if word[1] == "-" or self.single_dash:
            spelling, equals, value = word.partition("=")
            return [(spelling, self.find(spelling), value if equals else None)]
        cluster: list[_Spelled] = []
        for at in range(1, len(word)):
            spelling = "-" + word[at]
            option = self.spellings.get(spelling)
            if option is None and word[at] in "./:":
                return _with_attached_path(cluster, word)
            # No option is named by a mark, so the program refuses the rest.
            if (option and option.value) or word[at + 1 : at + 2] == "=" or word[at] not in _OPTION_LETTERS:
                return [*cluster, (spelling, option, word[at + 1 :].removeprefix("=") or None)]
            cluster.append((spelling, option, None))
        return cluster


def _with_dashes(names: str) -> list[str]:
    """`f|force` is `-f` and `--force`."""
    return [f"-{name}" if len(name) == 1 else f"--{name}" for name in names.split("|")]


def _with_attached_path(cluster: list[_Spelled], word: str) -> list[_Spelled]:
    """A word such as `-fdev.yml` is no row of flags: the first letter that the table lacks takes the rest."""
    for at, (spelling, option, _) in enumerate(cluster):
        if option is None:
            return [*cluster[:at], (spelling, None, word[at + 2 :])]
    return cluster

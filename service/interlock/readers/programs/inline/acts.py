"""What code in another language is found to do, and the values that its expressions may have."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from itertools import product
from typing import TypeVar

from interlock.model.text import UNKNOWN
from interlock.readers.limits import Budget

Value = str | tuple[str, ...]
"""A string, or a list of strings."""
_T = TypeVar("_T")

SOME_TEMP_FOLDER = "/tmp/tmp.XXXXXX"
_COST_OF_A_VALUE = 16
"""What a value costs the budget beyond its characters, so that many empty values are not free."""


class FileVerb(Enum):
    """What a call does to its paths, as the command that does the same."""

    READ = ("<",)
    OVERWRITE = (">",)
    APPEND = (">>",)
    DELETE = ("rm", "--")
    DELETE_TREE = ("rm", "-r", "--")
    MOVE = ("mv", "--")
    COPY = ("cp", "--")
    COPY_TREE = ("cp", "-rT", "--")

    @property
    def path_count(self) -> int:
        return 2 if self.value[0] in ("mv", "cp") else 1


@dataclass(frozen=True, slots=True)
class Runs:
    """A command that the code starts."""

    command: Value
    """Shell text, or an argv."""
    line: int
    cwd: str = ""
    env: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Touches:
    """A call that acts on files."""

    verb: FileVerb
    paths: tuple[str, ...]
    line: int
    cwd: str = ""


CodeAct = Runs | Touches


@dataclass(frozen=True, slots=True)
class Code:
    """Some code, and what it can know of its surroundings."""

    text: str
    home: str
    budget: Budget
    path: str = UNKNOWN
    """The file that holds it."""
    arguments: Sequence[str] = ()
    is_on_disk: bool = False


def combinations(choices: Sequence[Sequence[_T]], budget: Budget) -> Iterator[tuple[_T, ...]]:
    """Every way to pick one of each. None is left out: too many end the reading, through the budget."""
    for combination in product(*choices):
        budget.step()
        yield combination


def distinct(values: Iterable[Value], budget: Budget) -> list[Value]:
    """Each value once, paid for as it is made. No value at all means an unknown one."""
    kept: dict[Value, None] = {}
    for value in values:
        budget.produce(sum(len(word) + _COST_OF_A_VALUE for word in words_of(value)))
        kept[value] = None
    return list(kept) or [UNKNOWN]


def environments(settings: Mapping[str, Sequence[str]], budget: Budget) -> Iterator[dict[str, str]]:
    budget.produce(sum(map(len, settings.values())))
    for values in combinations([list(dict.fromkeys(texts)) for texts in settings.values()], budget):
        budget.produce(_COST_OF_A_VALUE * len(values))
        yield dict(zip(settings, values, strict=True))


def words_of(value: Value) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else value


def flattened(values: Iterable[Value]) -> tuple[str, ...]:
    return tuple(word for value in values for word in words_of(value))


def added(left: Value, right: Value) -> Value:
    if isinstance(left, str) and isinstance(right, str):
        return left + right
    return words_of(left) + words_of(right)


def joined_path(names: Sequence[str]) -> str:
    """As `os.path.join` and `path.resolve` join: an absolute name starts anew."""
    start = max((at for at, name in enumerate(names) if name.startswith("/")), default=0)
    return "/".join(name for name in names[start:] if name)


def with_home(path: str, home: str) -> str:
    return home + path[1:] if path == "~" or path.startswith("~/") else path


def verb_of_mode(mode: str) -> FileVerb:
    """What opening a file in a mode such as `rb` or `a+` does."""
    if "w" in mode or UNKNOWN in mode or ("r" in mode and "+" in mode):
        return FileVerb.OVERWRITE
    return FileVerb.APPEND if "a" in mode or "x" in mode else FileVerb.READ

"""What a policy file may hold, and reading TOML into it with a message for each mistake."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from typing import Any

import msgspec
from msgspec import inspect

from interlock.model.gates import Tier
from interlock.policy.rules import Exemption, Prose, Rule
from interlock.policy.settings import DiskSettings, RunSettings, Section, Timeouts


class PolicyError(Exception):
    """A policy cannot be used. Each problem gives a place in the file and the fix."""

    def __init__(self, problems: list[str]) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


class GateEntry(Section, frozen=True):
    tier: Tier
    default: Prose | None = None


class ProgramEntry(Section, frozen=True):
    options: str
    """A table such as `n|namespace= dry-run`, where `=` marks an option that takes a value."""
    abbreviates: bool = False
    single_dash: bool = False


class PolicyFile(Section, frozen=True):
    """A user's policy file, or a built-in pack."""

    packs: dict[str, bool] = {}  # noqa: RUF012 - msgspec copies an empty default
    gates: dict[str, Tier | GateEntry] = {}  # noqa: RUF012
    programs: dict[str, ProgramEntry] = {}  # noqa: RUF012
    rules: tuple[Rule, ...] = ()
    exceptions: tuple[Exemption, ...] = ()
    disk: DiskSettings = DiskSettings()
    timeouts: Timeouts = Timeouts()
    run: RunSettings = RunSettings()


def decode(text: str) -> PolicyFile:
    try:
        data = tomllib.loads(unicodedata.normalize("NFC", text.removeprefix("\ufeff")))
    except tomllib.TOMLDecodeError as error:
        curly = re.search("[\u201c\u201d\u2018\u2019\u00a0]", text)
        fix = "retype curly quotes and no-break spaces as plain ones" if curly else "mend the TOML there"
        raise PolicyError([f"{error}: {fix}"]) from error
    try:
        return msgspec.convert(data, PolicyFile)
    except msgspec.ValidationError as error:
        problems = list(_problems(data, inspect.type_info(PolicyFile), ""))
        raise PolicyError(problems or [str(error)]) from error


def suggestion(name: str, known: Iterable[str]) -> str:
    choices = sorted(known)
    close = get_close_matches(name, choices, n=1)
    return f"did you mean `{close[0]}`?" if close else f"use one of {', '.join(choices)}"


def _problems(value: Any, expected: inspect.Type, place: str) -> Iterator[str]:
    """msgspec stops at the first mistake, and does not say which key of a table it is under."""
    match expected, value:
        case inspect.StructType(fields=fields), dict():
            known = {field.name: field for field in fields}
            for key, item in value.items():
                inner = f"{place}.{key}".lstrip(".")
                if key in known:
                    yield from _problems(item, known[key].type, inner)
                else:
                    yield f"{inner}: unknown key; {suggestion(key, known)}"
            for field in fields:
                if field.required and field.name not in value:
                    yield f"{place}: `{field.name}` is missing; add it"
        case inspect.DictType(value_type=item_type), dict():
            for key, item in value.items():
                if place == "gates" and "." not in key and isinstance(item, dict) and item:
                    yield f'gates.{key}: put the gate id in quotes: "{key}.{next(iter(item))}"'
                    continue
                yield from _problems(item, item_type, f'{place}."{key}"')
        case inspect.VarTupleType(item_type=item_type, min_length=least), list():
            if least and not value:
                yield f"{place}: it is empty; give at least one"
            for number, item in enumerate(value, 1):
                yield from _problems(item, item_type, f"{place}[{number}]")
        case inspect.UnionType(types=types), _:
            fitting = (each for each in types if isinstance(value, _KINDS.get(type(each), _NOTHING)[0]))
            yield from _problems(value, next(fitting, types[0]), place)
        case inspect.EnumType(cls=enum), str() if value not in map(str, enum):
            yield f"{place}: `{value}` is not allowed; {suggestion(value, map(str, enum))}"
        case inspect.StrType(pattern=pattern, max_length=most), str():
            if not re.search(pattern or "", value) or len(value) > (most or len(value)):
                yield f"{place}: `{value[:40]}` is blank, too long or has a stray character; reword it"
        case inspect.FloatType(le=most), int() | float() if not isinstance(value, bool):
            if not 0 < value <= (most or value):
                yield f"{place}: {value} is out of range; give a number above 0 and up to {most:,.0f}"
        case _:
            kind, name = _KINDS.get(type(expected), _NOTHING)
            if not isinstance(value, kind):
                yield f"{place}: wrong kind of value; write {name}"


_NOTHING = (type(None), "nothing")
_KINDS: dict[type[inspect.Type], tuple[type, str]] = {
    inspect.StructType: (dict, "a table"),
    inspect.DictType: (dict, "a table"),
    inspect.VarTupleType: (
        list,
        "a list in [brackets], or for rules and exceptions a [[double-bracket]] table",
    ),
    inspect.StrType: (str, "a string in quotes"),
    inspect.EnumType: (str, "a string in quotes"),
    inspect.BoolType: (bool, "true or false"),
    inspect.FloatType: (float, "a number of seconds"),
}

"""A secret's place in some text, and what its value looks like."""

import re
from typing import NamedTuple

MASK = "[masked]"

_SHORTEST_RANDOM = 6
_LONG_RUN = re.compile(r"[A-Za-z0-9+]{16,}")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_TURN = re.compile(r"[0-9][A-Za-z]|[A-Za-z][0-9]|[a-z][A-Z](?![a-z]{3})")
"""A change between digits and letters, or to a capital that starts no word."""
_FEWEST_TURNS = 3
_PATH = re.compile(r"(?:~|\.\.?|@\.{0,2}|fileb?:/{0,2}\.?)?/[\w.@/*-]*|[A-Za-z]:\\[\w.\\ -]*")
_FILE_NAME = re.compile(r"[\w@:./-]*\.(?:json|ya?ml|toml|txt|pem|key|crt|p12|env|csv|gz|zip|sql|py|js|ts|sh)")
_SETTING = re.compile(
    r"true|false|yes|no|on|off|none|null|nil|required|optional|[01]|-|\.?\*+|\.[*+]\$?[/|#].*", re.IGNORECASE
)
_PLACEHOLDERS = (
    r"\$[({]",  # ${NAME} and $(command)
    r"\$(?:env:)?[A-Za-z_]+\Z|\$[A-Z_][A-Z0-9_]*\Z|%\w+%\Z",  # $NAME, $env:NAME and %NAME%
    r"\{\{|\{[a-z_][\w.!:]*\}",  # {{ name }} and {name}
    r"%[sbqd](?![^\\])",  # A field of printf
    r"<[a-z][a-z_ -]*(?:>|\Z)",  # <your key>
    r"\[A-Z|\[masked\]",  # A pattern such as [A-Z0-9]+, and a mask
)
_PLACEHOLDER = re.compile("|".join(_PLACEHOLDERS))


class Secret(NamedTuple):
    start: int
    end: int
    name: str = ""
    """The name that it is assigned to, if any."""
    is_token: bool = False
    """Whether its own shape shows it to be a secret, wherever it stands."""


def looks_random(value: str) -> bool:
    """Whether `value` is unlike a word or an option, as `hunter2` is."""
    if len(value) < _SHORTEST_RANDOM or value[0] == "-" or " " in value:
        return False
    has_inner_capital = value[1:] != value[1:].lower() and not value.isupper()
    return has_inner_capital or any(char.isdigit() or char in "!@#%^" for char in value)


def looks_generated(value: str) -> bool:
    """Whether `value` holds a stretch that a machine drew at random, which no person would pick as a name."""
    if _UUID.search(value):
        return True
    return any(len(_TURN.findall(run)) >= _FEWEST_TURNS for run in _LONG_RUN.findall(value))


def stands_for_a_secret(value: str) -> bool:
    """Whether `value` is a switch, a variable or a file's path, which says at most where a secret is."""
    if not value or _SETTING.fullmatch(value) or _PLACEHOLDER.match(value) or _FILE_NAME.fullmatch(value):
        return True
    return bool(_PATH.fullmatch(value)) and not looks_generated(value.replace("/", "+"))

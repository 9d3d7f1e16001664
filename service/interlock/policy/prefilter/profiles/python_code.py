"""The files that Python code opens, where that is all that it does and it spells each of them out."""

import re
import unicodedata
from itertools import pairwise

from interlock.model.regex_set import RegexSet, literally
from interlock.readers.programs.inline.python import WORDS

_PATH = r"""(?: '[\w./-]++' | "[\w./-]++" )"""
_PATH_OBJECT = rf"(?:pathlib\.)? Path\( {_PATH} \)"
_CONTENT_METHOD = r"\.(?:read|write)_(?:text|bytes)\("
_LINE_START = r"(?: (?<![^\n;]) | (?<=;[ ]) )"

_IMPORT = re.compile(r"(?:from pathlib import Path|import pathlib|import os)(?=[\n;])")
_FIRST_ASSIGNMENT = re.compile(
    rf"""
    [^([{{]*? {_LINE_START}
    (?P<line> (?P<name>\w++) [ ]?=[ ]? (?P<value> {_PATH} | {_PATH_OBJECT} ) [\n;] )
    """,
    re.VERBOSE,
)
"""Such as `path = "a.py"`. With no bracket before it, the statement cannot go on in the next line."""
_OPEN = re.compile(rf"open(?<![\w.]open) \( ({_PATH}) [,)]", re.VERBOSE)
_READ_OR_WRITE = re.compile(rf"Path(?<!\wPath) \( ({_PATH}) \) {_CONTENT_METHOD}", re.VERBOSE)
_ONLY_LOOKS = re.compile(r"os\.(?:environ|getenv|getcwd|path)\b")
_MAY_ACT = RegexSet([*map(literally, WORDS), "pathlib|getattr|import_|runpy|exec", r"\b(?:os|git|Path)\b"])
"""The reader looks at code that has one of its `WORDS`, and may then find an act behind one of the others."""


def opened_files(code: str) -> list[str] | None:
    """The paths of those files, or None if the code may do anything else that the reader follows."""
    if not unicodedata.is_normalized("NFKC", code):  # Python reads such a name as another.
        return None
    rest = _with_first_variable_filled_in(_IMPORT.sub("", code)).replace("pathlib.Path(", "Path(")
    paths: list[str] = []
    for use in (_OPEN, _READ_OR_WRITE):
        pieces = use.split(rest)
        paths += (quoted[1:-1] for quoted in pieces[1::2])
        rest = " ".join(pieces[::2])
    return None if _MAY_ACT.found_in(_ONLY_LOOKS.sub("", rest)) else paths


def _with_first_variable_filled_in(code: str) -> str:
    """Put a variable's path in its place, if the variable is only ever opened, read or written."""
    assignment = _FIRST_ASSIGNMENT.match(code)
    if not assignment:
        return code
    name, value = assignment["name"], assignment["value"]
    rest = code[: assignment.start("line")] + code[assignment.end("line") :]
    pieces = re.split(rf"{name}(?<!\w{name})\b", rest)
    for before, after in pairwise(pieces):
        if not (before.endswith("open(") or after.startswith((".read_", ".write_"))):
            return code
    return value.join(pieces)

"""Lines that sed, awk or git make from a template, such as `:BRANCH` or `git branch -D BRANCH`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from interlock.model.text import UNKNOWN, Arg
from interlock.readers.programs.options import Options

_SED = Options("e|expression= f|file= i|in-place? l|line-length=")
_AWK = Options("F= v= f=")
_DELIMITER = r"[!-/:-@\[\]^`{-~]"
_UP_TO_DELIMITER = r"(?:\\.|(?!\1)[^\\\n])*+"
_SUBSTITUTE = re.compile(rf"\bs({_DELIMITER}){_UP_TO_DELIMITER}\1({_UP_TO_DELIMITER})\1")
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_PRINT = re.compile(rf'\bprintf?[ (]*+((?:{_STRING}|[^";}}|>\n])++)(\|\s*{_STRING})?')
_GIT_FORMAT = re.compile(r"--(?:format|pretty)=(?:t?format:)?(.*)", re.DOTALL)
_MATTERS = re.compile(rf"[:+-]|[\w./-]+ [^\n]*{UNKNOWN}")
"""A line that starts as a refspec, an option or a command does. Other lines are as good as unknown."""


class Printed(NamedTuple):
    """A line that awk prints."""

    line: str
    reader: str
    """The quoted command that it is piped to, if any."""


def edited_lines(program: str, args: list[Arg]) -> list[str]:
    """The lines that sed or awk may print, and that could matter."""
    if program.endswith("sed"):
        parsed = _SED.parse(args)
        scripts = "\n".join(parsed.all("--expression") or parsed.operands[:1])
        texts = (re.sub(r"\\[0-9]|&", UNKNOWN, found[2]) for found in _SUBSTITUTE.finditer(scripts))
        lines = [text.replace("\\", "") + UNKNOWN for text in texts]
    else:
        lines = [printed.line for printed in awk_prints("".join(_AWK.parse(args).operands[:1]))]
    return [f"{line}\n" for line in dict.fromkeys(lines) if _MATTERS.match(line)]


def awk_prints(code: str) -> Iterator[Printed]:
    for expression, pipe in _PRINT.findall(code):
        before, *pieces = re.split(f"({_STRING})", expression)
        strings = pieces[::2]
        text = "".join(string[1:].removesuffix('"') + UNKNOWN for string in strings)
        if before:
            text = UNKNOWN + text
        for line in re.sub(r"%[-0-9.]*[sd]", UNKNOWN, text).split("\\n"):
            yield Printed(line.replace("\\", ""), pipe.strip('|" \n'))


def git_line(argv: list[Arg]) -> str | None:
    for word in argv:
        if found := _GIT_FORMAT.match(word):
            line = re.sub(r"%(?:\([^()]*\)|\w+)", UNKNOWN, found[1])
            return f"{line}\n" if _MATTERS.match(line) else None
    return None
